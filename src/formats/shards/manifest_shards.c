#include "formats/shards/manifest_shards.h"

#include "base/address.h"
#include "base/alloc.h"
#include "base/error.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LIST_DEPTH = 1, SHARD_DEPTH, FIELD_DEPTH };
enum { SMALLEST_TAR_SAMPLE = 512, SMALLEST_RECORD = 16 }; /* in bytes */

typedef enum { NAME, COUNT, SIZE, COMPRESSED, SEEK_POINTS, VERSION, HASH, WARNING, UNKNOWN } field;

static const char *const own_keys[UNKNOWN] = {"name", "count",   "size", "compressed",
                                              "seek", "version", "hash", "warning"};
static const char *const wids_keys[UNKNOWN] = {"url", "nsamples", "filesize"};

typedef struct {
    char *at;
    size_t capacity;
} text_buffer;

typedef struct {
    const stk_manifest_layout *layout;
    const char *const *keys;
    stk_manifest_visitor *visit;
    void *context;

    bool is_in_list;
    field field; /* whose value is being read */
    stk_manifest_entry entry;
    text_buffer name, warning;
    int64_t *points;
    size_t point_capacity;
} reader;

/* Values. */

stk_status stk_read_sample_count(const stk_token *token, int64_t *count)
{
    if (stk_token_to_integer(token, count) && *count >= 0 && *count <= INT32_MAX)
        return STK_OK;
    return stk_refuse_token(token, "a shard's count", "a whole number from 0 to 2147483647");
}

static bool parse_hex(const char *digits, size_t count, uint64_t *value)
{
    char copy[17] = "";

    if (count == 0 || count >= sizeof copy)
        return false;
    *value = strtoull(memcpy(copy, digits, count), NULL, 16);
    return strspn(copy, "0123456789abcdefABCDEF") == count;
}

static stk_status read_hash(const stk_token *token, const char *key, uint64_t *value)
{
    if (token->kind == STK_TOKEN_STRING && parse_hex(token->text, token->length, value))
        return STK_OK;
    return stk_refuse_token(token, key, "a string of up to 16 hexadecimal digits");
}

static stk_status read_string(const stk_token *token, const char *key, const char *folder,
                              text_buffer *into, const char **text)
{
    const size_t length = folder ? strlen(folder) : 0;

    if (memchr(token->text, 0, token->length))
        return stk_refuse_token(token, key, "a string without zeros");
    STK_TRY(STK_RESERVE(into->at, into->capacity, length + token->length + 2));
    char *name = into->at + length + (length > 0 && folder[length - 1] != '/');
    if (length > 0)
        *(char *)mempcpy(into->at, folder, length) = '/';
    *(char *)mempcpy(name, token->text, token->length) = '\0';
    *text = *name == '/' || stk_scheme_length(name) ? name : into->at;
    return STK_OK;
}

static stk_status read_hex_string(const stk_token *token, const char *key, text_buffer *into,
                                  const char **text)
{
    const size_t length = token->length / 2;
    uint64_t byte = 0;

    STK_TRY(STK_RESERVE(into->at, into->capacity, length + 1));
    for (size_t i = 0; 2 * i < token->length; i++) {
        if (i == length || !parse_hex(token->text + 2 * i, 2, &byte) || byte == 0)
            return stk_refuse_token(token, key, "pairs of hexadecimal digits, other than 00");
        into->at[i] = (char)byte;
    }
    into->at[length] = '\0';
    *text = into->at;
    return STK_OK;
}

/* A token of what stk_json_text() wrote: a string, or {"hex": "..."}. */
static stk_status read_text(const stk_token *token, const char *key, const char *folder,
                            text_buffer *into, const char **text)
{
    const bool is_nested = token->depth > FIELD_DEPTH;

    if (token->kind == STK_TOKEN_STRING)
        return is_nested ? read_hex_string(token, key, into, text)
                         : read_string(token, key, folder, into, text);
    if (is_nested ? stk_token_is(token, "hex") : token->kind == STK_TOKEN_OBJECT)
        return STK_OK;
    return stk_refuse_token(token, key, "a string");
}

/* A token of the list of differences. */
static stk_status read_seek_point(reader *r, const stk_token *token)
{
    const int64_t count = r->entry.seek_point_count, last = count ? r->points[count - 1] : 0;
    int64_t step = 0;

    if (token->depth == FIELD_DEPTH)
        return token->kind == STK_TOKEN_ARRAY ? STK_OK : stk_refuse_token(token, "seek", "a list");
    if (!stk_token_to_integer(token, &step) || step <= 0 || step > INT64_MAX - last)
        return stk_refuse_token(token, "the step to a seek point", "a positive number of bytes");
    if ((size_t)count == r->point_capacity)
        STK_TRY(STK_RESERVE(r->points, r->point_capacity, count + 1));
    r->points[r->entry.seek_point_count++] = last + step;
    r->entry.seek_points = r->points;
    return STK_OK;
}

static stk_status read_field(reader *r, const stk_token *token)
{
    stk_manifest_entry *entry = &r->entry;
    const char *key = r->keys[r->field];

    switch (r->field) {
    case NAME:
        return read_text(token, key, r->layout->base, &r->name, &entry->name);
    case COUNT:
        return stk_read_sample_count(token, &entry->count);
    case SIZE:
        if (stk_token_to_integer(token, &entry->size) && entry->size >= 0)
            return STK_OK;
        return stk_refuse_token(token, key, "a number of bytes");
    case COMPRESSED:
        entry->is_compressed = stk_token_is(token, "true");
        return token->kind == STK_TOKEN_BOOL ? STK_OK
                                             : stk_refuse_token(token, key, "true or false");
    case SEEK_POINTS:
        return read_seek_point(r, token);
    case VERSION:
        return read_hash(token, key, &entry->version);
    case HASH:
        return read_hash(token, key, &entry->hash);
    default:
        return read_text(token, key, NULL, &r->warning, &entry->warning);
    }
}

/* Shards. */

/* The fewest bytes that a sample takes in the shard's file, or 0 if there is no telling. */
static int64_t smallest_sample(const stk_manifest_header *header, const stk_manifest_entry *entry)
{
    const char *extension = strrchr(entry->name, '.');

    if (!header->is_own)
        return extension && strcmp(extension, ".tar") == 0 ? SMALLEST_TAR_SAMPLE : 0;
    if (entry->is_compressed)
        return 0;
    return strcmp(header->container, "tar") == 0 ? SMALLEST_TAR_SAMPLE : SMALLEST_RECORD;
}

static stk_status check_seek_points(const stk_manifest_entry *entry, int64_t interval)
{
    const int64_t count = entry->seek_point_count;
    const int64_t expected = interval > 0 && entry->count > 0 ? (entry->count - 1) / interval : 0;

    if (count > 0 && count != expected)
        return stk_fail(STK_ERROR_DATA,
                        "\"%s\" has %" PRId64 " seek points, but its count calls for %" PRId64,
                        entry->name, count, expected);
    if (count > 0 && !entry->is_compressed && entry->size >= 0 &&
        entry->seek_points[count - 1] >= entry->size)
        return stk_fail(STK_ERROR_DATA, "\"%s\" has a seek point past its end", entry->name);
    return STK_OK;
}

static stk_status finish_shard(const reader *r)
{
    const stk_manifest_header *header = &r->layout->header;
    const stk_manifest_entry *entry = &r->entry;

    if (!entry->name || !*entry->name)
        return stk_fail(STK_ERROR_DATA, "a shard has no name");
    if (entry->count < 0)
        return stk_fail(STK_ERROR_DATA, "\"%s\" lacks '%s'", entry->name, r->keys[COUNT]);
    if (entry->size >= 0 && entry->count * smallest_sample(header, entry) > entry->size)
        return stk_fail(STK_ERROR_DATA,
                        "\"%s\" cannot hold %" PRId64 " samples in its %" PRId64 " bytes",
                        entry->name, entry->count, entry->size);
    STK_TRY(check_seek_points(entry, header->seek_interval));
    return r->visit(r->context, header, entry);
}

static field find_field(const reader *r, const stk_token *key)
{
    for (field i = 0; i < UNKNOWN && r->keys[i]; i++)
        if (stk_token_is(key, r->keys[i]))
            return i;
    return UNKNOWN;
}

static stk_status read_listed(void *context, const stk_token *token)
{
    reader *r = context;

    if (token->depth == LIST_DEPTH && token->kind == STK_TOKEN_KEY)
        r->is_in_list = stk_token_is(token, r->layout->list);
    if (token->depth <= LIST_DEPTH || !r->is_in_list)
        return STK_OK;
    if (token->depth == SHARD_DEPTH) {
        if (token->kind == STK_TOKEN_END)
            return finish_shard(r);
        r->entry = (stk_manifest_entry){.count = -1, .size = -1};
        return token->kind == STK_TOKEN_OBJECT ? STK_OK
                                               : stk_refuse_token(token, "a shard", "an object");
    }
    if (token->depth == FIELD_DEPTH && token->kind == STK_TOKEN_KEY) {
        r->field = find_field(r, token);
        return STK_OK;
    }
    const bool is_absent = token->depth == FIELD_DEPTH && token->kind == STK_TOKEN_NULL;
    return r->field == UNKNOWN || token->kind == STK_TOKEN_END || is_absent ? STK_OK
                                                                            : read_field(r, token);
}

static stk_status read_mapped(void *context, const stk_token *token)
{
    reader *r = context;

    if (token->depth != 1)
        return STK_OK;
    if (token->kind == STK_TOKEN_KEY)
        return read_string(token, "a shard's name", NULL, &r->name, &r->entry.name);
    STK_TRY(stk_read_sample_count(token, &r->entry.count));
    return finish_shard(r);
}

stk_status stk_visit_manifest_shards(const stk_json_stream *stream,
                                     const stk_manifest_layout *layout, stk_manifest_visitor *visit,
                                     void *context)
{
    reader r = {layout, layout->header.is_own ? own_keys : wids_keys, visit, context,
                .entry.size = -1};
    const stk_status status =
        stk_json_stream_visit(stream, layout->list ? read_listed : read_mapped, &r);

    stk_free(r.name.at);
    stk_free(r.warning.at);
    stk_free(r.points);
    return status;
}
