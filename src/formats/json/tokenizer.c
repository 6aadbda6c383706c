/* JSON's grammar, by recursive descent over a buffer that slides along the text.
 *
 * This is our own because no maintained C library gives tokens from a stream. json-c and jansson
 * build a tree, yyjson and simdjson need the whole text in memory too, and yajl is abandoned. */
#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "base/limit.h"
#include "formats/json/stream.h"
#include "formats/json/unescape.h"

#include <string.h>

enum { CHUNK = 1 << 18, LONGEST_QUOTE = 40 };

typedef struct {
    const stk_json_stream *stream;
    stk_token_visitor *visit;
    void *context;
    int64_t depth;

    char *buffer;
    size_t capacity;
    char *at, *end;     /* what is unread; `*end` is a zero, and an error is reported for `at` */
    int64_t end_offset; /* of `end`, in the stream */
} parser;

/* The buffer. */

static int64_t current_offset(const parser *p)
{
    return p->end_offset - (p->end - p->at);
}

/* Whether the buffer ends at `place`, but the text does not. */
static bool needs_refill(const parser *p, const char *place)
{
    return place >= p->end && p->end_offset < p->stream->size;
}

/* Keeps what is unread, and at least doubles it, so that a long token is moved few times. */
static stk_status refill(parser *p)
{
    const int64_t kept = p->end - p->at;
    const int64_t added = STK_MIN(STK_MAX(kept, CHUNK), p->stream->size - p->end_offset);

    if (kept > 0)
        memmove(p->buffer, p->at, (size_t)kept);
    STK_TRY(stk_error_suffix(STK_RESERVE(p->buffer, p->capacity, kept + added + 1),
                             " in the JSON parser"));
    p->at = p->buffer;
    p->end = p->at + kept + added;
    p->end_offset += added;
    *p->end = '\0';
    return stk_json_stream_read(p->stream, p->end_offset - added, p->at + kept, added);
}

/* Characters. These are not <ctype.h>'s, which depend on the locale. */

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* A word is what may be a number or a literal. */
static bool is_in_word(char c)
{
    return is_digit(c) || c == '.' || c == '-' || c == '+' || (c >= 'a' && c <= 'z') ||
           (c >= 'A' && c <= 'Z');
}

static bool is_plain_in_string(char c)
{
    return (uint8_t)c >= ' ' && c != '"' && c != '\\';
}

static stk_status skip_space(parser *p)
{
    for (;;) {
        while (is_space(*p->at))
            p->at++;
        if (!needs_refill(p, p->at))
            return STK_OK;
        STK_TRY(refill(p));
    }
}

/* Brings the whole word at `at` into the buffer. Its length is 0 if there is none. */
static stk_status measure_word(parser *p, size_t *length)
{
    for (size_t count = 0;;) {
        while (is_in_word(p->at[count]))
            count++;
        *length = count;
        if (!needs_refill(p, p->at + count))
            return STK_OK;
        STK_TRY(refill(p));
    }
}

static stk_status refuse(parser *p, const char *expected)
{
    size_t length = 0;

    STK_TRY(measure_word(p, &length));
    if (p->at == p->end || (p->at + length == p->end && p->depth > 0))
        return stk_fail(STK_ERROR_DATA, "the file is cut short");
    if (*p->at < ' ' || *p->at > '~')
        return stk_fail(STK_ERROR_DATA, "this is not JSON (expected %s, but found the byte 0x%02x)",
                        expected, (uint8_t)*p->at);
    return stk_fail(STK_ERROR_DATA, "this is not JSON (expected %s, but found `%.*s`)", expected,
                    (int)STK_CLAMP(length, 1, LONGEST_QUOTE), p->at);
}

/* Tokens. */

/* Visits the token that takes the next `bytes`, and moves on to the one after it. */
static stk_status emit(parser *p, stk_token_kind kind, size_t bytes, const char *text,
                       size_t length)
{
    const stk_token token = {kind, p->depth, current_offset(p), text, length, *p->at == '"'};

    STK_TRY(p->visit(p->context, &token));
    p->at += bytes;
    return skip_space(p);
}

/* NULL unless there is at least one. */
static const char *skip_digits(const char *at)
{
    if (!is_digit(*at))
        return NULL;
    while (is_digit(*at))
        at++;
    return at;
}

static bool is_number(const char *word, size_t length)
{
    const char *at = word + (*word == '-');

    at = *at == '0' ? at + 1 : skip_digits(at);
    if (at && *at == '.')
        at = skip_digits(at + 1);
    if (at && (*at == 'e' || *at == 'E'))
        at = skip_digits(at + 1 + (at[1] == '+' || at[1] == '-'));
    return at == word + length;
}

static stk_status parse_word(parser *p)
{
    static const struct {
        const char *word;
        stk_token_kind kind;
        bool is_standard;
    } literals[] = {
        {"true", STK_TOKEN_BOOL, true},        {"false", STK_TOKEN_BOOL, true},
        {"null", STK_TOKEN_NULL, true},        {"NaN", STK_TOKEN_STRING, false},
        {"Infinity", STK_TOKEN_NUMBER, false}, {"-Infinity", STK_TOKEN_NUMBER, false},
    };
    size_t length = 0;

    STK_TRY(measure_word(p, &length));
    if (is_number(p->at, length))
        return emit(p, STK_TOKEN_NUMBER, length, p->at, length);
    for (size_t i = 0; i < STK_COUNT(literals); i++)
        if (strlen(literals[i].word) == length && memcmp(literals[i].word, p->at, length) == 0 &&
            (literals[i].is_standard || !p->stream->refuses_nan))
            return emit(p, literals[i].kind, length, p->at, length);
    return refuse(p, "a value");
}

/* Brings the whole string at `at` into the buffer. Its bytes include both quotes. */
static stk_status measure_string(parser *p, size_t *bytes, bool *has_escapes)
{
    size_t count = 1;

    for (;;) {
        while (is_plain_in_string(p->at[count]))
            count++;
        if (needs_refill(p, p->at + count + 1)) {
            STK_TRY(refill(p));
        } else if (p->at[count] == '\\') {
            *has_escapes = true;
            count += p->at[count + 1] ? 2 : 1;
        } else {
            break;
        }
    }
    *bytes = count + 1;
    if (p->at[count] == '"')
        return STK_OK;
    p->at += count;
    return refuse(p, "the string's closing quote");
}

/* Its bytes are not checked for UTF-8: a file's name may be any bytes. */
static stk_status parse_string(parser *p, stk_token_kind kind)
{
    size_t bytes = 0;
    bool has_escapes = false;

    STK_TRY(measure_string(p, &bytes, &has_escapes));
    size_t length = bytes - 2;
    if (has_escapes)
        STK_TRY(stk_json_unescape(p->at + 1, &length));
    return emit(p, kind, bytes, p->at + 1, length);
}

/* Values. Each function begins at a token, and ends at the one after its value. */

static stk_status parse_value(parser *p);

static stk_status skip_separator(parser *p, char separator, const char *expected)
{
    if (*p->at != separator)
        return refuse(p, expected);
    p->at++;
    return skip_space(p);
}

static stk_status open_container(parser *p, stk_token_kind kind, const char *description)
{
    STK_TRY(emit(p, kind, 1, description, strlen(description)));
    return stk_check_limit(STK_LIMIT_JSON_DEPTH, ++p->depth);
}

static stk_status close_container(parser *p)
{
    p->depth--;
    return emit(p, STK_TOKEN_END, 1, "", 0);
}

static stk_status parse_array(parser *p)
{
    STK_TRY(open_container(p, STK_TOKEN_ARRAY, "a list"));
    for (bool is_first = true; *p->at != ']'; is_first = false) {
        if (!is_first)
            STK_TRY(skip_separator(p, ',', "`,` or `]`"));
        STK_TRY(parse_value(p));
    }
    return close_container(p);
}

static stk_status parse_object(parser *p)
{
    STK_TRY(open_container(p, STK_TOKEN_OBJECT, "an object"));
    for (bool is_first = true; *p->at != '}'; is_first = false) {
        if (!is_first)
            STK_TRY(skip_separator(p, ',', "`,` or `}`"));
        if (*p->at != '"')
            return refuse(p, "a key in double quotes");
        STK_TRY(parse_string(p, STK_TOKEN_KEY));
        STK_TRY(skip_separator(p, ':', "`:`"));
        STK_TRY(parse_value(p));
    }
    return close_container(p);
}

static stk_status parse_value(parser *p)
{
    switch (*p->at) {
    case '[':
        return parse_array(p);
    case '{':
        return parse_object(p);
    case '"':
        return parse_string(p, STK_TOKEN_STRING);
    default:
        return parse_word(p);
    }
}

static stk_status parse_text(parser *p)
{
    STK_TRY(skip_space(p));
    if (p->at == p->end)
        return stk_fail(STK_ERROR_DATA, "it is blank, so not JSON");
    STK_TRY(parse_value(p));
    return p->at == p->end ? STK_OK : refuse(p, "the end of the text");
}

static stk_status parse_series(parser *p)
{
    STK_TRY(skip_space(p));
    while (p->at != p->end)
        STK_TRY(parse_value(p));
    return STK_OK;
}

stk_status stk_json_stream_visit(const stk_json_stream *stream, stk_token_visitor *visit,
                                 void *context)
{
    char nothing[] = "";
    parser p = {stream, visit, context, .at = nothing, .end = nothing, .end_offset = stream->start};
    const stk_status status = stream->is_series ? parse_series(&p) : parse_text(&p);
    const int64_t offset = current_offset(&p);

    stk_free(p.buffer);
    return status == STK_ERROR_IO ? status : stk_json_stream_locate_error(stream, offset, status);
}
