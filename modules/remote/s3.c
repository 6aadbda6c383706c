/* S3's keys as files and folders. A folder is a prefix that ends in "/", and that some key has. */
#include "object.h"
#include "redirects.h"
#include "s3_call.h"
#include "s3_xml.h"
#include "services.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_PAGE_BYTES = 1 << 26 };

typedef struct {
    body_sink sink; /* first */
    const stk_request *request;
    buffer body;
} page_sink;

static stk_status receive_page(body_sink *sink, const http_response *response, const char *data,
                               size_t bytes)
{
    page_sink *page = (page_sink *)sink;

    (void)response;
    if (page->body.length > MAX_PAGE_BYTES)
        return fail_request(page->request, 0, "the reply is too long for an S3 listing");
    return buffer_add(&page->body, data, bytes);
}

static bool names_folder(const char *key)
{
    return !*key || ends_with(key, "/");
}

/* The parameters are in the order that the signature needs. */
static void write_query(text *query, const char *key, const char *token, int max_keys)
{
    text_clear(query);
    text_printf(query, *token ? "?continuation-token=" : "?");
    text_encode(query, token, strlen(token), "");
    text_printf(query, "%sdelimiter=%%2F&encoding-type=url&list-type=2&max-keys=%d&prefix=",
                *token ? "&" : "", max_keys);
    text_encode(query, key, strlen(key), "");
    text_printf(query, "%s", names_folder(key) ? "" : "%2F");
}

/* The page stays empty if the response is no success. */
static stk_status get_page(s3_call *call, const char *token, int max_keys, s3_page *page,
                           http_response *response)
{
    page_sink sink = {.sink.receive = receive_page, .request = call->request};
    const char *fault = NULL;
    text query;

    write_query(&query, call->key, token, max_keys);
    stk_status status = send_to_s3(call, &query, get_following_redirects, &sink.sink, response);
    if (status == STK_OK && is_success(response))
        status = read_page_document(&sink.body, page, &fault);
    free(sink.body.data);
    if (!fault && *token && strcmp(token, page->next) == 0)
        fault = "the listing gives the same page again";
    return fault ? fail_request(call->request, 0, "%s", fault) : status;
}

/* Of a first page. A bucket is a folder even when it is empty. */
static bool shows_folder(const s3_call *call, const s3_page *page)
{
    return page->keys.length > 0 || *page->next || !*call->key;
}

static stk_status fail_as_empty(const stk_request *request)
{
    return fail_request(request, STK_NOT_FOUND, "not found: no key starts with that");
}

/* Left out: the objects by which consoles and Hadoop mark folders, and names that no path has.
 * The key "a//b" lies in a folder whose name is empty. */
static stk_status visit_name(stk_request *request, char *name)
{
    const bool is_folder = ends_with(name, "/");

    if (is_folder)
        name[strlen(name) - 1] = '\0';
    if ((!*name && !is_folder) || ends_with(name, "_$folder$"))
        return STK_OK;
    if (strchr(name, '/'))
        return fail_request(request, 0, "the server ignores the listing's delimiter");
    return request->visit(request, name, is_folder ? STK_FILE_FOLDER : STK_FILE_REGULAR);
}

static stk_status visit_page(const s3_call *call, s3_page *page)
{
    stk_request *request = call->request;
    const size_t prefix_length = strlen(call->key) + !names_folder(call->key);

    if (!*request->page && !shows_folder(call, page))
        return fail_as_empty(request);
    for (size_t at = 0; at < page->keys.length;) {
        char *key = page->keys.data + at;
        at += strlen(key) + 1;
        if (strlen(key) < prefix_length || !starts_with(key, call->key))
            return fail_request(request, 0, "the listing has a key from another folder");
        STK_TRY(visit_name(request, key + prefix_length));
    }
    memcpy(request->page, page->next, sizeof request->page);
    return STK_OK;
}

static stk_status list_page(s3_call *call)
{
    http_response response;
    s3_page page = {0};
    stk_status status = get_page(call, call->request->page, 1000, &page, &response);

    if (status == STK_OK)
        status = is_success(&response) ? visit_page(call, &page) : fail_s3_call(call, &response);
    free(page.keys.data);
    return status;
}

/* `as_object` is what came of asking for an object of that name, or NULL. */
static stk_status stat_folder(s3_call *call, const http_response *as_object)
{
    http_response response;
    s3_page page = {0};
    const stk_status status = get_page(call, "", 1, &page, &response);

    free(page.keys.data);
    STK_TRY(status);
    if (is_success(&response) && shows_folder(call, &page))
        return call->request->begin(call->request, &(stk_file_info){.kind = STK_FILE_FOLDER},
                                    false);
    /* One may be allowed to read objects and not to list them. */
    if (as_object && (is_success(&response) || response.status == 403 || response.status == 404))
        return fail_s3_call(call, as_object);
    return is_success(&response) ? fail_as_empty(call->request) : fail_s3_call(call, &response);
}

stk_status request_s3(void *context, stk_request *request)
{
    const bool is_stat = request->kind == STK_REQUEST_STAT;
    http_response response;
    s3_call call;
    text path;

    (void)context;
    STK_TRY(start_s3_call(&call, request));
    if (request->kind == STK_REQUEST_LIST)
        return list_page(&call);
    if (names_folder(call.key))
        return is_stat ? stat_folder(&call, NULL) : fail_request(request, 0, "it is a folder");
    text_clear(&path);
    text_printf(&path, "/");
    text_encode(&path, call.key, strlen(call.key), "/");
    STK_TRY(send_to_s3(&call, &path, get_object, NULL, &response));
    if (is_success(&response))
        return STK_OK;
    const bool may_be_folder = is_stat && (response.status == 404 || response.status == 403);
    return may_be_folder ? stat_folder(&call, &response) : fail_s3_call(&call, &response);
}
