/* Keys may come in any order, so a first pass finds the format and the header. In a file as we
 * wrote it, that pass ends where the shards begin. */
#include "formats/shards/manifest.h"

#include "base/arith.h"
#include "base/error.h"
#include "formats/json/document.h"
#include "formats/shards/manifest_shards.h"

#include <string.h>

static const char *const own_keys[] = {"format",        "version",    "container",
                                       "seek_interval", "extensions", "shards"};
static const char *const wids_keys[] = {"shardlist", "base"};

typedef struct {
    json_t *values;  /* of those keys. Lists and objects are left empty. */
    const char *key; /* whose value comes next, if it is one of those */
    bool has_numbers, has_others, is_complete;
} outline;

static const char *find_key(const stk_token *token, const char *const *keys, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (stk_token_is(token, keys[i]))
            return keys[i];
    return NULL;
}

static json_t *shallow_value(const stk_token *token)
{
    int64_t number = 0;

    if (token->kind == STK_TOKEN_STRING)
        return json_stringn_nocheck(token->text, token->length);
    if (stk_token_to_integer(token, &number))
        return json_integer(number);
    if (token->kind == STK_TOKEN_ARRAY)
        return json_array();
    return token->kind == STK_TOKEN_NULL ? json_null() : json_object();
}

static bool has_own_keys(const json_t *values)
{
    for (size_t i = 0; i < STK_COUNT(own_keys); i++)
        if (!json_object_get(values, own_keys[i]))
            return false;
    return true;
}

static stk_status add_to_outline(void *context, const stk_token *token)
{
    outline *o = context;
    double number = 0;

    o->has_others |= token->depth == 0 && token->kind == STK_TOKEN_ARRAY;
    if (token->depth != 1 || token->kind == STK_TOKEN_END)
        return STK_OK;
    if (token->kind == STK_TOKEN_KEY) {
        o->key = find_key(token, own_keys, STK_COUNT(own_keys));
        o->key = o->key ? o->key : find_key(token, wids_keys, STK_COUNT(wids_keys));
        return STK_OK;
    }
    *(stk_token_to_double(token, &number) ? &o->has_numbers : &o->has_others) = true;
    if (!o->key)
        return STK_OK;
    if (json_object_set_new_nocheck(o->values, o->key, shallow_value(token)) != 0)
        return stk_fail(STK_ERROR_MEMORY, "out of memory");
    o->is_complete = has_own_keys(o->values);
    return o->is_complete ? STK_ERROR_IO : STK_OK; /* which the tokenizer passes on as it is */
}

static stk_status make_outline(const stk_json_stream *stream, outline *o)
{
    if (!(o->values = json_object()))
        return stk_fail(STK_ERROR_MEMORY, "out of memory");
    const stk_status status = stk_json_stream_visit(stream, add_to_outline, o);
    return o->is_complete ? STK_OK : status;
}

static stk_status read_optional_text(const json_t *values, const char *key, const char **text)
{
    const json_t *value = json_object_get(values, key);

    if ((*text = json_string_value(value)) || !value || json_is_null(value))
        return STK_OK;
    return stk_fail(STK_ERROR_DATA, "'%s' must be a string", key);
}

static stk_status read_own_header(const json_t *values, stk_manifest_header *header)
{
    header->is_own = true;
    STK_TRY(stk_check_format(values, STK_MANIFEST_FORMAT, STK_MANIFEST_VERSION));
    STK_TRY(read_optional_text(values, "container", &header->container));
    STK_TRY(read_optional_text(values, "extensions", &header->extensions));
    STK_TRY(stk_read_int64_at(values, "seek_interval", &header->seek_interval));
    if (!header->container)
        return stk_fail(STK_ERROR_DATA, "it lacks a 'container'");
    if (header->seek_interval < 0 || header->seek_interval > INT32_MAX)
        return stk_fail(STK_ERROR_DATA, "'seek_interval' must be from 0 to %d", INT32_MAX);
    return STK_OK;
}

static stk_status find_layout(const outline *o, stk_manifest_layout *layout)
{
    if (o->has_numbers && !o->has_others)
        return STK_OK;
    if (json_object_get(o->values, "shardlist")) {
        layout->list = "shardlist";
        STK_TRY(read_optional_text(o->values, "base", &layout->base));
    } else if (json_object_get(o->values, "format")) {
        layout->list = "shards";
        STK_TRY(read_own_header(o->values, &layout->header));
    } else {
        return stk_fail(STK_ERROR_DATA, "it is no manifest of Stoker's, no index of wids with a "
                                        "'shardlist', and no table of names and counts");
    }
    if (!json_is_array(json_object_get(o->values, layout->list)))
        return stk_fail(STK_ERROR_DATA, "'%s' must be a list", layout->list);
    return STK_OK;
}

static stk_status read_stream(const stk_json_stream *stream, stk_manifest_visitor *visit,
                              void *context)
{
    outline o = {0};
    stk_manifest_layout layout = {0};
    stk_status status = make_outline(stream, &o);

    if (status == STK_OK && (status = find_layout(&o, &layout)) != STK_OK && stream->file.path)
        stk_error_prefix(status, "\"%s\": ", stream->file.path);
    if (status == STK_OK)
        status = stk_visit_manifest_shards(stream, &layout, visit, context);
    json_decref(o.values);
    return stk_error_clear_flags(status, STK_NOT_FOUND);
}

stk_status stk_read_manifest(const stk_storage *storage, const char *path,
                             stk_manifest_visitor *visit, void *context)
{
    stk_json_stream stream;

    STK_TRY(stk_json_stream_open(&stream, storage, path));
    const stk_status status = read_stream(&stream, visit, context);
    stk_json_stream_close(&stream);
    return status;
}

stk_status stk_parse_manifest(const char *text, stk_manifest_visitor *visit, void *context)
{
    if (!*text)
        return stk_fail(STK_ERROR_DATA, "it is empty, so not JSON");
    return read_stream(&(stk_json_stream){.converted = (char *)text, .size = (int64_t)strlen(text)},
                       visit, context);
}

/* img2dataset's "count" includes the downloads that failed, which are not in the tar. */

typedef struct {
    bool is_next;
    int64_t count;
} successes;

static stk_status find_successes(void *context, const stk_token *token)
{
    successes *found = context;
    const bool is_value = found->is_next;

    found->is_next =
        token->depth == 1 && token->kind == STK_TOKEN_KEY && stk_token_is(token, "successes");
    return is_value ? stk_read_sample_count(token, &found->count) : STK_OK;
}

stk_status stk_read_shard_stats(const stk_storage *storage, const char *path, int64_t *count)
{
    stk_json_stream stream;
    successes found = {.count = -1};

    STK_TRY(stk_json_stream_open(&stream, storage, path));
    const stk_status status = stk_json_stream_visit(&stream, find_successes, &found);
    stk_json_stream_close(&stream);
    STK_TRY(stk_error_clear_flags(status, STK_NOT_FOUND));
    if (found.count < 0)
        return stk_fail(STK_ERROR_DATA, "\"%s\" lacks img2dataset's 'successes'", path);
    *count = found.count;
    return STK_OK;
}
