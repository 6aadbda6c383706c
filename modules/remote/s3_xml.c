#include "s3_xml.h"

#include <expat.h>
#include <stdlib.h>
#include <string.h>

/* Gets each element as it ends, by a path such as "/Error/Code". False is a lack of memory. */
typedef bool element_visitor(void *context, const char *path, const text *content);

typedef struct {
    XML_Parser parser;
    element_visitor *visit;
    void *context;
    text path, content;
    bool lacks_memory;
} xml_reader;

static void start_element(void *context, const char *name, const char **attributes)
{
    xml_reader *reader = context;

    (void)attributes;
    text_printf(&reader->path, "/%s", name);
    text_clear(&reader->content);
}

static void add_content(void *context, const char *data, int length)
{
    text_add(&((xml_reader *)context)->content, data, (size_t)length);
}

static void end_element(void *context, const char *name)
{
    xml_reader *reader = context;

    if (reader->path.overflows || reader->content.overflows) {
        XML_StopParser(reader->parser, XML_FALSE);
        return;
    }
    reader->lacks_memory |= !reader->visit(reader->context, reader->path.at, &reader->content);
    reader->path.length -= strlen(name) + 1;
    reader->path.at[reader->path.length] = '\0';
}

/* S3 sends none, and one could define entities that expand without bound. */
static void refuse_doctype(void *context, const char *name, const char *system_id,
                           const char *public_id, int has_subset)
{
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    XML_StopParser(((xml_reader *)context)->parser, XML_FALSE);
}

static enum XML_Error read_xml(const buffer *body, element_visitor *visit, void *context)
{
    xml_reader reader = {.parser = XML_ParserCreate(NULL), .visit = visit, .context = context};

    if (!reader.parser)
        return XML_ERROR_NO_MEMORY;
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, start_element, end_element);
    XML_SetCharacterDataHandler(reader.parser, add_content);
    XML_SetStartDoctypeDeclHandler(reader.parser, refuse_doctype);
    XML_Parse(reader.parser, body->data, (int)body->length, XML_TRUE);
    const enum XML_Error error = XML_GetErrorCode(reader.parser);
    XML_ParserFree(reader.parser);
    return reader.lacks_memory ? XML_ERROR_NO_MEMORY : error;
}

static bool visit_error(void *context, const char *path, const text *content)
{
    http_response *response = context;

    if (strcmp(path, "/Error/Code") == 0)
        copy_text(response->code, sizeof response->code, content->at);
    else if (strcmp(path, "/Error/Message") == 0)
        copy_text(response->message, sizeof response->message, content->at);
    else if (strcmp(path, "/Error/Region") == 0 && !*response->region)
        copy_text(response->region, sizeof response->region, content->at);
    return true;
}

void read_error_document(const buffer *body, http_response *response)
{
    if (body->length > 0)
        read_xml(body, visit_error, response);
}

#define LISTING "/ListBucketResult"

typedef struct {
    s3_page *page;
    bool is_listing, is_truncated, is_encoded, has_token;
} page_reader;

static bool visit_page(void *context, const char *path, const text *content)
{
    page_reader *reader = context;
    s3_page *page = reader->page;

    if (!strcmp(path, LISTING "/Contents/Key") || !strcmp(path, LISTING "/CommonPrefixes/Prefix"))
        return buffer_add(&page->keys, content->at, content->length + 1) == STK_OK;
    if (strcmp(path, LISTING "/NextContinuationToken") == 0)
        reader->has_token = copy_text(page->next, sizeof page->next, content->at) && *page->next;
    else if (strcmp(path, LISTING "/IsTruncated") == 0)
        reader->is_truncated = strcmp(content->at, "true") == 0;
    else if (strcmp(path, LISTING "/EncodingType") == 0)
        reader->is_encoded = strcmp(content->at, "url") == 0;
    reader->is_listing |= strcmp(path, LISTING) == 0;
    return true;
}

static bool decode_keys(buffer *keys)
{
    size_t kept = 0;

    for (size_t at = 0; at < keys->length;) {
        char *key = keys->data + at;
        at += strlen(key) + 1;
        if (!decode_form(key))
            return false;
        const size_t bytes = strlen(key) + 1;
        memmove(keys->data + kept, key, bytes);
        kept += bytes;
    }
    keys->length = kept;
    return true;
}

stk_status read_page_document(const buffer *body, s3_page *page, const char **fault)
{
    page_reader reader = {.page = page};
    const enum XML_Error error = read_xml(body, visit_page, &reader);

    *fault = NULL;
    if (error == XML_ERROR_NO_MEMORY)
        return fail_for_memory();
    if (error != XML_ERROR_NONE || !reader.is_listing)
        *fault = "the reply is no S3 listing";
    else if (reader.is_truncated && !reader.has_token)
        *fault = "the listing is cut short, with no usable continuation token";
    else if (reader.is_encoded && !decode_keys(&page->keys))
        *fault = "the listing has a key that is wrongly encoded";
    if (!reader.is_truncated)
        page->next[0] = '\0';
    return STK_OK;
}
