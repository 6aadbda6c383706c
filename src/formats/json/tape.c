#include "formats/json/tape.h"

#include "base/alloc.h"
#include "base/limit.h"
#include "formats/number.h"
#include "formats/text.h"

#include <stoker/op.h>
#include <string.h>

static bool is_container(const stk_token *token)
{
    return token->kind == STK_TOKEN_OBJECT || token->kind == STK_TOKEN_ARRAY;
}

/* A word is no longer than its source, so it can lie at the same offset. */
static stk_status record(void *context, const stk_token *token)
{
    stk_json_tape *tape = context;

    STK_TRY(STK_RESERVE(tape->tokens, tape->capacity, tape->count + 1));
    stk_token *kept = &tape->tokens[tape->count++];
    *kept = *token;
    if (!is_container(token) && token->kind != STK_TOKEN_END)
        kept->text = memcpy(tape->words + token->offset, token->text, token->length);
    if (token->kind == STK_TOKEN_STRING && tape->source[token->offset] != '"')
        kept->kind = STK_TOKEN_NUMBER; /* NaN */
    return STK_OK;
}

stk_status stk_json_tape_parse(stk_json_tape *tape, const void *data, size_t bytes)
{
    STK_TRY(stk_decode_text(data, bytes, &tape->source));
    const stk_json_stream stream = {.converted = tape->source,
                                    .size = (int64_t)strlen(tape->source)};
    if (stream.size == 0)
        return stk_fail(STK_ERROR_DATA, "it is empty, so not JSON");
    STK_TRY(STK_NEW(tape->words, stream.size));
    return stk_json_stream_visit(&stream, record, tape);
}

void stk_json_tape_free(const stk_json_tape *tape)
{
    stk_free(tape->source);
    stk_free(tape->words);
    stk_free(tape->tokens);
}

const stk_token *stk_json_last_token(const stk_token *value)
{
    const stk_token *last = value;

    if (is_container(value))
        for (last++; last->depth > value->depth;)
            last++;
    return last;
}

/* Arrays. */

static stk_status refuse_ragged(void)
{
    return stk_fail(STK_ERROR_DATA, "its lists differ in length or depth, so they make no array");
}

/* Checks a value against the axes from `axis` on, and sets those that are not known yet. */
static stk_status measure_from(const stk_token *value, int axis, stk_tensor *array)
{
    int64_t count = 0;

    if (value->kind != STK_TOKEN_ARRAY)
        return axis == array->ndim ? STK_OK : refuse_ragged();
    if (axis == array->ndim)
        return refuse_ragged();
    for (const stk_token *item = value + 1; item->kind != STK_TOKEN_END;
         item = stk_json_last_token(item) + 1, count++)
        STK_TRY(measure_from(item, axis + 1, array));
    if (array->shape[axis] == STK_UNKNOWN)
        array->shape[axis] = count;
    return array->shape[axis] == count ? STK_OK : refuse_ragged();
}

stk_status stk_json_measure(const stk_token *value, stk_tensor *array)
{
    int ndim = 0;

    while (value[ndim].kind == STK_TOKEN_ARRAY)
        ndim++;
    STK_TRY(stk_check_limit(STK_LIMIT_RANK, ndim));
    array->ndim = ndim;
    for (int axis = 0; axis < ndim; axis++)
        array->shape[axis] = STK_UNKNOWN;
    return measure_from(value, 0, array);
}

stk_status stk_json_read_array(const stk_token *value, const stk_tensor *array)
{
    const stk_token *last = stk_json_last_token(value);
    char *element = array->data;

    for (const stk_token *token = value; token <= last; token++) {
        if (token->kind == STK_TOKEN_ARRAY || token->kind == STK_TOKEN_END)
            continue;
        if (token->kind == STK_TOKEN_OBJECT || token->kind == STK_TOKEN_NULL)
            return stk_fail(STK_ERROR_DATA, "expected a number, but got %.*s", (int)token->length,
                            token->text);
        STK_TRY(stk_read_number(token->text, token->length, array->type, element));
        element += stk_type_size(array->type);
    }
    return STK_OK;
}
