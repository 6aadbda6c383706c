#include "base/arith.h"
#include "formats/decimal.h"
#include "formats/json/stream.h"

#include <stoker/op.h>
#include <string.h>

enum { LONGEST_QUOTE = 100 };

bool stk_token_is(const stk_token *token, const char *text)
{
    return strlen(text) == token->length && memcmp(token->text, text, token->length) == 0;
}

bool stk_token_is_missing(const stk_token *token)
{
    return token->kind == STK_TOKEN_NULL || (!token->is_quoted && stk_token_is(token, "NaN"));
}

static bool may_be_number(const stk_token *token)
{
    return token->kind == STK_TOKEN_NUMBER || token->kind == STK_TOKEN_STRING;
}

bool stk_token_to_double(const stk_token *token, double *value)
{
    return may_be_number(token) && stk_parse_double(token->text, token->length, value);
}

bool stk_token_to_integer(const stk_token *token, int64_t *value)
{
    return may_be_number(token) && stk_parse_integer(token->text, token->length, value);
}

stk_status stk_refuse_token(const stk_token *token, const char *what, const char *expected)
{
    const char *quote = token->kind == STK_TOKEN_STRING ? "\"" : "";

    return stk_fail(STK_ERROR_DATA, "%s must be %s, but is %s%.*s%s", what, expected, quote,
                    (int)STK_MIN(token->length, LONGEST_QUOTE), token->text, quote);
}
