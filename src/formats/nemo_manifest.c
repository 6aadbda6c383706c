#include "formats/nemo_manifest.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/utf8.h"
#include "formats/json/stream.h"

#include <string.h>

typedef enum { OTHER, PATH, OFFSET, DURATION, TEXT, FIELD_COUNT } field;

static const char *const field_names[FIELD_COUNT] = {
    [PATH] = "audio_filepath", [OFFSET] = "offset", [DURATION] = "duration", [TEXT] = "text"};

typedef struct {
    stk_nemo_manifest *manifest;
    stk_path_table *paths;
    int64_t entry_depth; /* 1 in a list */

    /* Of the entry that is being read. */
    field field;
    stk_utterance utterance;
    char path[PATH_MAX];
} parser;

size_t stk_nemo_text_start(const stk_nemo_manifest *manifest, size_t index)
{
    return index > 0 ? manifest->utterances[index - 1].text_end : 0;
}

static field find_field(const stk_token *key)
{
    for (field known = PATH; known < FIELD_COUNT; known++)
        if (stk_token_is(key, field_names[known]))
            return known;
    return OTHER;
}

static stk_status read_path(parser *p, const stk_token *token)
{
    if (!token->is_quoted || token->length == 0 || token->length >= sizeof p->path ||
        memchr(token->text, 0, token->length))
        return stk_refuse_token(token, "`audio_filepath`", "a path");
    *(char *)mempcpy(p->path, token->text, token->length) = '\0';
    return STK_OK;
}

static stk_status read_seconds(const stk_token *token, const char *what, double *seconds)
{
    *seconds = -1;
    if (stk_token_is_missing(token) || stk_token_to_double(token, seconds))
        return STK_OK;
    return stk_refuse_token(token, what, "a number of seconds");
}

/* A transcript such as 42 may have lost its quotes in a spreadsheet. Zeros at the end are padding.
 */
static stk_status read_text(parser *p, const stk_token *token)
{
    stk_nemo_manifest *manifest = p->manifest;
    const size_t start = stk_nemo_text_start(manifest, manifest->count);
    size_t length = token->length;

    while (length > 0 && token->text[length - 1] == '\0')
        length--;
    p->utterance.text_end = start;
    if (stk_token_is_missing(token) || length == 0)
        return STK_OK;
    if (token->kind != STK_TOKEN_STRING && token->kind != STK_TOKEN_NUMBER)
        return stk_refuse_token(token, "`text`", "a string");
    const size_t good = stk_utf8_span(token->text, length);
    if (good < length)
        return stk_fail(STK_ERROR_DATA,
                        "`text` has the byte 0x%02x, which is not UTF-8; save the file as that",
                        (uint8_t)token->text[good]);
    STK_TRY(STK_RESERVE(manifest->text, manifest->text_capacity, start + length));
    memcpy(manifest->text + start, token->text, length);
    p->utterance.text_end += length;
    return STK_OK;
}

static stk_status read_value(parser *p, const stk_token *token)
{
    switch (p->field) {
    case PATH:
        return read_path(p, token);
    case OFFSET:
        return read_seconds(token, "`offset`", &p->utterance.offset);
    case DURATION:
        return read_seconds(token, "`duration`", &p->utterance.duration);
    case TEXT:
        return p->manifest->settings.keeps_text ? read_text(p, token) : STK_OK;
    default:
        return STK_OK;
    }
}

static stk_status start_entry(parser *p, const stk_token *token)
{
    if (token->kind != STK_TOKEN_OBJECT)
        return stk_refuse_token(token, "an entry", "an object");
    p->path[0] = '\0';
    p->utterance = (stk_utterance){
        .duration = -1, .text_end = stk_nemo_text_start(p->manifest, p->manifest->count)};
    return STK_OK;
}

static bool is_left_out(const stk_nemo_settings *settings, double duration)
{
    return (settings->min_duration > 0 && duration < settings->min_duration) ||
           (settings->max_duration > 0 && duration > settings->max_duration);
}

static stk_status end_entry(parser *p)
{
    stk_nemo_manifest *manifest = p->manifest;

    if (!p->path[0])
        return stk_fail(STK_ERROR_DATA, "the entry that ends here has no `audio_filepath`");
    if (is_left_out(&manifest->settings, p->utterance.duration)) {
        manifest->unmeasured += p->utterance.duration < 0;
        return STK_OK;
    }
    p->utterance.offset = p->utterance.offset > 0 ? p->utterance.offset : 0;
    STK_TRY(STK_RESERVE(manifest->utterances, manifest->capacity, manifest->count + 1));
    STK_TRY(stk_path_table_add(p->paths, p->path, 0));
    manifest->utterances[manifest->count++] = p->utterance;
    return STK_OK;
}

static stk_status visit(void *context, const stk_token *token)
{
    parser *p = context;
    const int64_t depth = token->depth - p->entry_depth;

    if (depth < 0 || (token->depth == 0 && token->kind == STK_TOKEN_ARRAY))
        p->entry_depth = token->kind == STK_TOKEN_ARRAY;
    else if (depth == 0)
        return token->kind == STK_TOKEN_END ? end_entry(p) : start_entry(p, token);
    else if (depth == 1 && token->kind == STK_TOKEN_KEY)
        p->field = find_field(token);
    else if (depth == 1)
        return read_value(p, token);
    return STK_OK;
}

stk_status stk_read_nemo_manifest(stk_nemo_manifest *manifest, stk_path_table *paths,
                                  const stk_storage *storage, const char *path)
{
    parser p = {.manifest = manifest, .paths = paths};
    stk_json_stream stream;

    STK_TRY(stk_json_stream_open_series(&stream, storage, path));
    const stk_status status = stk_json_stream_visit(&stream, visit, &p);
    stk_json_stream_close(&stream);
    return status;
}

void stk_nemo_manifest_free(stk_nemo_manifest *manifest)
{
    stk_free(manifest->utterances);
    stk_free(manifest->text);
}
