#include "formats/json/stream.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "base/limit.h"
#include "formats/text.h"

#include <inttypes.h>
#include <setjmp.h>
#include <string.h>
#include <yajl/yajl_parse.h>

enum { CHUNK = 1 << 18, LONGEST_WORD = sizeof "Infinity" - 1 };
enum { MOST_BLOCKS = 16 }; /* yajl holds eight at most. */

typedef struct {
    yajl_handle yajl;
    stk_token_visitor *visit;
    void *context;
    stk_status status; /* the visitor's */
    int64_t depth, deepest;
    int64_t offset;       /* of the piece that is being parsed */
    int64_t token_offset; /* of the last one */
    bool in_string, escaped, refuses_nan;

    char *chunk;
    size_t chunk_capacity;
    void *blocks[MOST_BLOCKS]; /* all of yajl's memory */
    jmp_buf out_of_memory;
} parser;

static stk_status find_encoding(stk_json_stream *stream)
{
    uint8_t head[3] = {0};
    const int64_t bytes = STK_MIN(stream->size, (int64_t)sizeof head);

    STK_TRY(stk_check_text_start(&stream->file));
    STK_TRY(stk_file_read(&stream->file, 0, head, bytes));
    if (stk_is_utf16(head, (size_t)bytes)) {
        STK_TRY(stk_read_text(stream->file.storage, stream->file.path, &stream->converted));
        stream->size = (int64_t)strlen(stream->converted);
    } else if (memcmp(head, STK_UTF8_MARK, sizeof head) == 0) {
        stream->start = sizeof head;
    }
    if (stream->size == stream->start)
        return stk_fail(STK_ERROR_DATA, "\"%s\" is empty", stream->file.path);
    return STK_OK;
}

stk_status stk_json_stream_open(stk_json_stream *stream, const stk_storage *storage, const char *path)
{
    *stream = (stk_json_stream){0};
    STK_TRY(stk_file_open(&stream->file, storage, path));
    stream->size = stream->file.size;
    const stk_status status = find_encoding(stream);
    if (status != STK_OK)
        stk_json_stream_close(stream);
    return status;
}

void stk_json_stream_close(stk_json_stream *stream)
{
    stk_file_close(&stream->file);
    stk_free(stream->converted);
}

static stk_status read_part(const stk_json_stream *stream, int64_t offset, char *to, int64_t bytes)
{
    if (!stream->converted)
        return stk_file_read(&stream->file, offset, to, bytes);
    memcpy(to, stream->converted + offset, (size_t)bytes);
    return STK_OK;
}

static stk_status name_file(const stk_json_stream *stream, stk_status status)
{
    return stream->file.path ? stk_error_prefix(status, "\"%s\", ", stream->file.path) : status;
}

/* Lines are counted only now, by reading again, so that a sound file does not pay for it. */
stk_status stk_json_stream_locate_error(const stk_json_stream *stream, int64_t offset,
                                        stk_status status)
{
    int64_t line = 1, line_start = stream->start;
    char part[1 << 14];

    if (status == STK_OK)
        return STK_OK;
    offset = STK_CLAMP(offset, stream->start, stream->size - 1);
    for (int64_t at = stream->start; at < offset; at += (int64_t)sizeof part) {
        const int64_t bytes = STK_MIN(offset - at, (int64_t)sizeof part);
        STK_TRY(read_part(stream, at, part, bytes));
        for (int64_t i = 0; i < bytes; i++)
            if (part[i] == '\n') {
                line++;
                line_start = at + i + 1;
            }
    }
    stk_error_prefix(status, "line %" PRId64 ", column %" PRId64 ": ", line,
                     offset - line_start + 1);
    return name_file(stream, status);
}

static int64_t last_offset(const parser *p)
{
    return p->offset + (int64_t)yajl_get_bytes_consumed(p->yajl) - 1;
}

static int emit(parser *p, stk_token_kind kind, const void *text, size_t length)
{
    p->depth -= kind == STK_TOKEN_END;
    p->token_offset = last_offset(p);
    p->status = p->visit(p->context, &(stk_token){kind, p->depth, p->token_offset, text, length});
    p->depth += kind == STK_TOKEN_OBJECT || kind == STK_TOKEN_ARRAY;
    if (p->depth > p->deepest && p->status == STK_OK)
        p->status = stk_check_limit(STK_LIMIT_JSON_DEPTH, ++p->deepest);
    return p->status == STK_OK;
}

static int on_null(void *p)
{
    return emit(p, STK_TOKEN_NULL, "null", 4);
}

static int on_bool(void *p, int value)
{
    const char *word = value ? "true" : "false";
    return emit(p, STK_TOKEN_BOOL, word, strlen(word));
}

static int on_number(void *p, const char *text, size_t length)
{
    return emit(p, STK_TOKEN_NUMBER, text, length);
}

static int on_string(void *p, const unsigned char *text, size_t length)
{
    return emit(p, STK_TOKEN_STRING, text, length);
}

static int on_key(void *p, const unsigned char *text, size_t length)
{
    return emit(p, STK_TOKEN_KEY, text, length);
}

static int on_object(void *p)
{
    return emit(p, STK_TOKEN_OBJECT, "an object", 9);
}

static int on_array(void *p)
{
    return emit(p, STK_TOKEN_ARRAY, "a list", 6);
}

static int on_end(void *p)
{
    return emit(p, STK_TOKEN_END, "", 0);
}

static const yajl_callbacks callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_bool,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_key,
    .yajl_end_map = on_end,
    .yajl_start_array = on_array,
    .yajl_end_array = on_end,
};

static stk_status explain(const parser *p, yajl_status result)
{
    if (result != yajl_status_error)
        return p->status;
    unsigned char *message = yajl_get_error(p->yajl, 0, NULL, 0);
    const char *text = message ? (const char *)message : "";
    const stk_status status =
        stk_fail(STK_ERROR_DATA, "this is not JSON (%.*s)", (int)strcspn(text, "\n"), text);
    yajl_free_error(p->yajl, message);
    return status;
}

static stk_status feed(parser *p, int64_t offset, const char *text, size_t length)
{
    p->offset = offset;
    return explain(p, yajl_parse(p->yajl, (const unsigned char *)text, length));
}

/* How far it is to the next N or I outside a string, where JSON has neither. */
static size_t span_standard(parser *p, const char *text, size_t length)
{
    size_t at = 0;

    while (at < length) {
        if (p->escaped) {
            p->escaped = false;
            at++;
        }
        at += strcspn(text + at, p->in_string ? "\"\\" : "\"NI");
        if (at >= length || text[at] == 'N' || text[at] == 'I')
            break;
        p->escaped = text[at] == '\\';
        p->in_string ^= text[at++] == '"';
    }
    return STK_MIN(at, length);
}

/* Feeds a word of Python's in a spelling that yajl takes, or else one byte for it to refuse. */
static stk_status feed_word(parser *p, int64_t offset, const char *text, size_t *used)
{
    static const char *const words[][2] = {{"NaN", "\"NaN\""}, {"Infinity", "1e999"}};

    for (size_t i = 0; i < STK_COUNT(words) && !p->refuses_nan; i++) {
        *used = strlen(words[i][0]);
        if (strncmp(text, words[i][0], *used) == 0)
            return feed(p, offset, words[i][1], strlen(words[i][1]));
    }
    *used = 1;
    return feed(p, offset, text, 1);
}

/* `text` goes on past `length`, far enough to hold a word that begins within it. */
static stk_status feed_chunk(parser *p, int64_t *offset, const char *text, size_t length)
{
    for (size_t at = 0; at < length;) {
        size_t used = span_standard(p, text + at, length - at);
        STK_TRY(used ? feed(p, *offset, text + at, used) : feed_word(p, *offset, text + at, &used));
        at += used;
        *offset += (int64_t)used;
    }
    return STK_OK;
}

static stk_status feed_all(parser *p, const stk_json_stream *stream)
{
    stk_status status = STK_OK;

    for (int64_t offset = stream->start; offset < stream->size && status == STK_OK;) {
        /* With each chunk, yajl reads an unfinished token again from its start. */
        const int64_t length = STK_MAX(offset - p->token_offset, CHUNK);
        const int64_t bytes = STK_MIN(stream->size - offset, length + LONGEST_WORD);
        STK_TRY(STK_RESERVE(p->chunk, p->chunk_capacity, bytes + 1));
        STK_TRY(read_part(stream, offset, p->chunk, bytes));
        p->chunk[bytes] = '\0';
        status = feed_chunk(p, &offset, p->chunk, (size_t)STK_MIN(bytes, length));
    }
    if (status != STK_OK)
        return stk_json_stream_locate_error(stream, last_offset(p), status);
    status = p->depth > 0 ? stk_fail(STK_ERROR_DATA, "the file is cut short")
                          : explain(p, yajl_complete_parse(p->yajl));
    return stk_json_stream_locate_error(stream, stream->size, status);
}

/* yajl does not look at what its allocator gives, so a failure must not return to it. */

static void **slot_of(parser *p, const void *block)
{
    for (int i = 0; i < MOST_BLOCKS; i++)
        if (p->blocks[i] == block)
            return &p->blocks[i];
    longjmp(p->out_of_memory, 1);
}

static void *resize_block(void *context, void *block, size_t bytes)
{
    parser *p = context;
    void **slot = slot_of(p, block);

    if (stk_reserve((void *)slot, &(size_t){0}, STK_MAX(bytes, 1), 1) != STK_OK)
        longjmp(p->out_of_memory, 1);
    return *slot;
}

static void *take_block(void *context, size_t bytes)
{
    return resize_block(context, NULL, bytes);
}

static void free_block(void *context, void *block)
{
    *slot_of(context, block) = NULL;
    stk_free(block);
}

static stk_status parse(parser *p, const stk_json_stream *stream)
{
    if (setjmp(p->out_of_memory))
        return name_file(stream, stk_fail(STK_ERROR_MEMORY, "out of memory in the JSON parser"));
    p->yajl =
        yajl_alloc(&callbacks, &(yajl_alloc_funcs){take_block, resize_block, free_block, p}, p);
    /* File names are bytes, and the other strings are not ours to judge. */
    yajl_config(p->yajl, yajl_dont_validate_strings, 1);
    return feed_all(p, stream);
}

stk_status stk_json_stream_visit(const stk_json_stream *stream, stk_token_visitor *visit,
                                 void *context)
{
    parser p = {.visit = visit, .context = context, .refuses_nan = stream->refuses_nan};
    const stk_status status = parse(&p, stream);

    for (int i = 0; i < MOST_BLOCKS; i++)
        stk_free(p.blocks[i]);
    stk_free(p.chunk);
    return status;
}
