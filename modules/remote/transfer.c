#include "transfer.h"

#include "certificates.h"
#include "clients.h"
#include "memo.h"
#include "s3_xml.h"
#include "sigv4.h"
#include "url.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { POLL_MS = 100, RECEIVE_BYTES = 1 << 18, MAX_ERROR_BYTES = 1 << 16 };

typedef struct {
    const http_get *get;
    http_response *response;
    http_client *client;
    uint64_t origin;
    struct curl_slist *headers;
    buffer error_body;
    bool has_body, omits_bundle;
    double last_arrival;
    int socket_error;  /* the errno of socket() */
    stk_status status; /* of a callback */
    char curl_error[CURL_ERROR_SIZE];
} transfer;

static memo origins_that_answered;

/* libcurl's callbacks. */

static size_t on_header(char *data, size_t size, size_t bytes, void *context)
{
    transfer *t = context;
    char line[1024];
    long status = 0;

    (void)size;
    t->last_arrival = monotonic_seconds();
    if (t->response->status) /* a trailer */
        return bytes;
    snprintf(line, sizeof line, "%.*s", (int)bytes, data);
    if (line[strspn(line, "\r\n")]) {
        read_header(t->response, line);
        return bytes;
    }
    curl_easy_getinfo(t->client->easy, CURLINFO_RESPONSE_CODE, &status);
    if (status >= 200)
        t->response->status = (int)status;
    else
        clear_response(t->response);
    return bytes;
}

static stk_status pass_on(transfer *t, const char *data, size_t bytes)
{
    body_sink *sink = t->get->sink;
    curl_off_t length = -1;

    if (!t->has_body) {
        t->has_body = true;
        curl_easy_getinfo(t->client->easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
        t->response->length = length;
        STK_TRY(sink->receive(sink, t->response, "", 0));
    }
    return bytes > 0 && !sink->has_enough ? sink->receive(sink, t->response, data, bytes) : STK_OK;
}

static size_t on_body(char *data, size_t size, size_t bytes, void *context)
{
    transfer *t = context;

    (void)size;
    t->status =
        is_success(t->response) ? pass_on(t, data, bytes) : buffer_add(&t->error_body, data, bytes);
    t->last_arrival = monotonic_seconds(); /* A slow sink is not the server's stall. */
    const bool has_enough = t->get->sink->has_enough || t->error_body.length > MAX_ERROR_BYTES;
    return t->status != STK_OK || has_enough ? 0 : bytes;
}

/* libcurl's own would be inherited by the programs that this one starts. */
static curl_socket_t open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *address)
{
    const int made = socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);

    (void)purpose;
    ((transfer *)context)->socket_error = made < 0 ? errno : 0;
    return made;
}

/* Setting up. */

static stk_status add_header(void *context, const char *line)
{
    transfer *t = context;
    struct curl_slist *longer = curl_slist_append(t->headers, line);

    if (!longer)
        return fail_for_memory();
    t->headers = longer;
    return STK_OK;
}

static stk_status add_headers(transfer *t)
{
    const http_get *get = t->get;
    char range[64];

    STK_TRY(add_header(t, "User-Agent: stoker/" STK_VERSION));
    STK_TRY(add_header(t, "Accept-Encoding: identity"));
    if (get->bytes > 0) {
        snprintf(range, sizeof range, "Range: bytes=%" PRId64 "-%" PRId64, get->offset,
                 get->offset + (get->bytes - 1));
        STK_TRY(add_header(t, range));
    }
    return get->is_signed ? sign_get(get->aws, get->url, time(NULL), add_header, t) : STK_OK;
}

static CURLcode set_options(transfer *t)
{
    CURL *easy = t->client->easy;

    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, t->curl_error);
    /* A connection for each request, since stores limit the rate of each connection. */
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L); /* ".." can be part of a key. */
    curl_easy_setopt(easy, CURLOPT_HTTP_CONTENT_DECODING, 0L);
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)RECEIVE_BYTES);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, t->headers);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, t);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, t);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, t);

    const CURLcode result =
        set_certificates(easy, t->get->aws ? t->get->aws->ca_bundle : "", &t->omits_bundle);
    return result == CURLE_OK ? curl_easy_setopt(easy, CURLOPT_URL, t->get->url) : result;
}

/* Running. */

static stk_status check_multi(const transfer *t, CURLMcode code)
{
    if (code == CURLM_OUT_OF_MEMORY)
        return fail_for_memory();
    return code == CURLM_OK
               ? STK_OK
               : fail_request(t->get->request, STK_RETRYABLE, "%s", curl_multi_strerror(code));
}

/* curl_easy_perform() would call back only once a second while nothing arrives. */
static stk_status wait_until_done(transfer *t, CURLcode *result)
{
    stk_request *request = t->get->request;
    CURLM *multi = t->client->multi;
    double last_poll = t->last_arrival = monotonic_seconds();

    for (int count = 0;;) {
        STK_TRY(check_multi(t, curl_multi_perform(multi, &count)));
        STK_TRY(t->status);
        const CURLMsg *done = curl_multi_info_read(multi, &count);
        if (done) {
            *result = done->data.result;
            return STK_OK;
        }
        const double now = monotonic_seconds();
        if (request->stall_seconds > 0 && now - t->last_arrival > request->stall_seconds)
            return fail_request(request, STK_RETRYABLE, "it stalled: nothing arrived for %g s",
                                request->stall_seconds);
        if (now - last_poll >= 0.5e-3 * POLL_MS) {
            last_poll = now;
            STK_TRY(request->poll(request));
        }
        STK_TRY(check_multi(t, curl_multi_poll(multi, NULL, 0, POLL_MS, NULL)));
    }
}

static bool is_certificate_error(CURLcode result)
{
    return result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE;
}

static stk_status fail_with_curl(const transfer *t, CURLcode result)
{
    const stk_request *request = t->get->request;
    const char *cause = *t->curl_error ? t->curl_error : curl_easy_strerror(result);

    if (result == CURLE_COULDNT_CONNECT &&
        (t->socket_error == EMFILE || t->socket_error == ENFILE)) {
        errno = t->socket_error;
        return stk_fail_errno("cannot connect for \"%s\"", request->name);
    }
    if (is_certificate_error(result))
        return fail_request(request, 0, "%s; %s can name the certificates to trust", cause,
                            certificate_variable(t->get->aws ? t->get->aws->ca_bundle : ""));
    switch (result) {
    case CURLE_OUT_OF_MEMORY:
        return fail_for_memory();
    case CURLE_URL_MALFORMAT:
        return fail_request(request, 0, "the address is malformed");
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_UNSUPPORTED_PROTOCOL:
        /* At the start this is a typing error, and later an outage. */
        return fail_request(
            request, memo_has(&origins_that_answered, t->origin) ? STK_RETRYABLE : 0, "%s", cause);
    default:
        return fail_request(request, STK_RETRYABLE, "%s", cause);
    }
}

static stk_status conclude(transfer *t, CURLcode result, text *location)
{
    const char *target = NULL;

    if (t->response->status == 0 || result == CURLE_OUT_OF_MEMORY)
        return fail_with_curl(t, result);
    memo_add(&origins_that_answered, t->origin);
    if (is_success(t->response)) {
        if (t->get->sink->has_enough)
            return STK_OK;
        return result == CURLE_OK ? pass_on(t, "", 0) : fail_with_curl(t, result);
    }
    read_error_document(&t->error_body, t->response);
    if (t->response->status / 100 != 3)
        return STK_OK;
    curl_easy_getinfo(t->client->easy, CURLINFO_REDIRECT_URL, &target);
    if (target)
        text_printf(location, "%s", target);
    return target || result == CURLE_OK ? STK_OK : fail_with_curl(t, result);
}

static stk_status perform_once(transfer *t, CURLcode *result)
{
    t->omits_bundle = false;
    if ((*result = set_options(t)) != CURLE_OK)
        return STK_OK;
    STK_TRY(check_multi(t, curl_multi_add_handle(t->client->multi, t->client->easy)));
    const stk_status status = wait_until_done(t, result);
    curl_multi_remove_handle(t->client->multi, t->client->easy);
    return status;
}

static stk_status perform(transfer *t, text *location)
{
    CURLcode result = CURLE_OK;

    STK_TRY(add_headers(t));
    STK_TRY(perform_once(t, &result));
    if (t->omits_bundle && is_certificate_error(result)) {
        require_bundle();
        curl_easy_reset(t->client->easy);
        STK_TRY(perform_once(t, &result));
    }
    return conclude(t, result, location);
}

stk_status run_transfer(const http_get *get, http_response *response, text *location)
{
    transfer t = {.get = get, .response = response, .origin = url_origin(get->url)};

    clear_response(response);
    text_clear(location);
    STK_TRY(take_client(t.origin, &t.client));
    const stk_status status = perform(&t, location);
    return_client(t.origin, t.client);
    curl_slist_free_all(t.headers);
    free(t.error_body.data);
    return status;
}
