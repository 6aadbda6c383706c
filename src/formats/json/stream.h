/* JSON of any size, token by token. It takes what people's tools write beyond the standard: a byte
 * order mark, UTF-16, and Python's NaN and Infinity. */
#ifndef STK_FORMATS_JSON_STREAM_H
#define STK_FORMATS_JSON_STREAM_H

#include <stoker/storage.h>

typedef enum stk_token_kind {
    STK_TOKEN_NULL,
    STK_TOKEN_BOOL,
    STK_TOKEN_NUMBER, /* Infinity too */
    STK_TOKEN_STRING, /* NaN too */
    STK_TOKEN_KEY,
    STK_TOKEN_OBJECT,
    STK_TOKEN_ARRAY,
    STK_TOKEN_END, /* of an object or an array, at the depth where it began */
} stk_token_kind;

typedef struct stk_token {
    stk_token_kind kind;
    int64_t depth;    /* how many objects and arrays are around it */
    int64_t offset;   /* of its first byte */
    const char *text; /* not terminated */
    size_t length;
    bool is_quoted;
} stk_token;

typedef struct stk_json_stream {
    stk_file file;   /* zeros for a text that is in no file */
    char *converted; /* the whole text, then or if the file is in UTF-16 */
    int64_t start, size;
    bool refuses_nan; /* and Infinity */
    bool is_series;   /* any number of values, one after another, as in JSON Lines */
} stk_json_stream;

/* After a failure there is nothing to close. */
stk_status stk_json_stream_open(stk_json_stream *stream, const stk_storage *storage,
                                const char *path);
stk_status stk_json_stream_open_series(stk_json_stream *stream, const stk_storage *storage,
                                       const char *path);
void stk_json_stream_close(stk_json_stream *stream);

/* Reads exactly `bytes` of the text, or fails. */
stk_status stk_json_stream_read(const stk_json_stream *stream, int64_t offset, char *to,
                                int64_t bytes);

/* Errors, those of `visit` too, begin with the file, line and column. */
typedef stk_status stk_token_visitor(void *context, const stk_token *token);
stk_status stk_json_stream_visit(const stk_json_stream *stream, stk_token_visitor *visit,
                                 void *context);

/* Puts the file, line and column of a token's offset before the current message. */
stk_status stk_json_stream_locate_error(const stk_json_stream *stream, int64_t offset,
                                        stk_status status);

bool stk_token_is(const stk_token *token, const char *text);
/* Whether it is null or a bare NaN, which is what pandas has for a missing value of any type. */
bool stk_token_is_missing(const stk_token *token);
/* Whether a token is such a number, bare or in quotes. 3.0 and 3e0 are integers. */
bool stk_token_to_double(const stk_token *token, double *value);
bool stk_token_to_integer(const stk_token *token, int64_t *value);
/* Fails with "`what` must be `expected`, but is" and the token. */
stk_status stk_refuse_token(const stk_token *token, const char *what, const char *expected);

#endif
