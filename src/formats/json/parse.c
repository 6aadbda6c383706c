/* Builds jansson's tree from our tokens. jansson's own parser (2.14 and 2.15) goes on when its
 * buffer cannot grow: it then drops a digit of a number, aborts, or writes past the buffer. */
#include "base/alloc.h"
#include "base/error.h"
#include "base/utf8.h"
#include "formats/json/document.h"
#include "formats/json/stream.h"
#include "formats/text.h"

#include <math.h>
#include <string.h>

typedef struct {
    json_t *root, *key;
    json_t **open; /* the objects and lists around the token, by depth */
    size_t capacity;
} tree;

static stk_status check_made(bool is_made)
{
    return is_made ? STK_OK : stk_fail(STK_ERROR_MEMORY, "out of memory");
}

static stk_status make_string(const stk_token *token, json_t **value)
{
    STK_TRY(check_made((*value = json_stringn_nocheck(token->text, token->length))));
    const char *text = json_string_value(*value);
    if (strlen(text) == token->length && stk_is_utf8(text))
        return STK_OK;
    return stk_fail(STK_ERROR_DATA, "this is not JSON (a string is not UTF-8, or holds a zero)");
}

static stk_status make_number(const stk_token *token, json_t **value)
{
    bool is_real = false;
    int64_t integer = 0;
    double real = 0;

    for (size_t i = 0; i < token->length; i++)
        is_real |= strchr(".eE", token->text[i]) != NULL;
    if (is_real ? !stk_token_to_double(token, &real) : !stk_token_to_integer(token, &integer))
        return stk_refuse_token(token, "a number", "within the range of 64 bits");
    real = copysign(real, *token->text == '-' ? -1 : 1); /* for -0.0 */
    return check_made((*value = is_real ? json_real(real) : json_integer(integer)));
}

/* It may leave a value even if it fails. */
static stk_status make_value(const stk_token *token, json_t **value)
{
    switch (token->kind) {
    case STK_TOKEN_STRING:
        return make_string(token, value);
    case STK_TOKEN_NUMBER:
        return make_number(token, value);
    case STK_TOKEN_OBJECT:
        return check_made((*value = json_object()));
    case STK_TOKEN_ARRAY:
        return check_made((*value = json_array()));
    case STK_TOKEN_BOOL:
        *value = json_boolean(stk_token_is(token, "true"));
        return STK_OK;
    default:
        *value = json_null();
        return STK_OK;
    }
}

static stk_status take_key(tree *t, const stk_token *token)
{
    json_decref(t->key);
    STK_TRY(make_string(token, &t->key));
    if (json_object_get(t->open[token->depth - 1], json_string_value(t->key)))
        return stk_fail(STK_ERROR_DATA, "the key '%.100s' comes twice", json_string_value(t->key));
    return STK_OK;
}

static stk_status attach(tree *t, int64_t depth, json_t *value)
{
    STK_TRY(STK_RESERVE(t->open, t->capacity, depth + 1));
    t->open[depth] = value;
    if (depth == 0) {
        t->root = json_incref(value);
        return STK_OK;
    }
    json_t *parent = t->open[depth - 1];
    return check_made(json_is_array(parent)
                          ? json_array_append(parent, value) == 0
                          : json_object_set_nocheck(parent, json_string_value(t->key), value) == 0);
}

static stk_status visit(void *context, const stk_token *token)
{
    json_t *value = NULL;

    if (token->kind == STK_TOKEN_END)
        return STK_OK;
    if (token->kind == STK_TOKEN_KEY)
        return take_key(context, token);
    stk_status status = make_value(token, &value);
    if (status == STK_OK)
        status = attach(context, token->depth, value);
    json_decref(value);
    return status;
}

static stk_status parse_text(char *text, json_t **json)
{
    const stk_json_stream stream = {
        .converted = text, .size = (int64_t)strlen(text), .refuses_nan = true};
    tree t = {0};
    const stk_status status = stream.size ? stk_json_stream_visit(&stream, visit, &t)
                                          : stk_fail(STK_ERROR_DATA, "it is empty, so not JSON");

    if (status == STK_OK)
        *json = t.root;
    else
        json_decref(t.root);
    json_decref(t.key);
    stk_free((void *)t.open);
    return status;
}

stk_status stk_parse_json(const void *data, size_t bytes, json_t **json)
{
    char *text = NULL;
    stk_status status = stk_decode_text(data, bytes, &text);

    if (status == STK_ERROR_DATA)
        return stk_error_suffix(status, " (DALI's own files are not read)");
    if (status == STK_OK)
        status = parse_text(text, json);
    stk_free(text);
    return status;
}
