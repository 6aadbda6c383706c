#include "base/arith.h"
#include "formats/json_stream.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <stoker/op.h>
#include <string.h>

enum { EXACT_DIGITS = 15, LONGEST_NUMBER = 400, LONGEST_QUOTE = 100 };

bool stk_token_is(const stk_token *token, const char *text)
{
    return strlen(text) == token->length && memcmp(token->text, text, token->length) == 0;
}

/* Both the digits and the power of ten are exact, so their quotient is rounded correctly. */
static bool read_short_decimal(const stk_token *token, double *value)
{
    const char *at = token->text, *end = at + token->length;
    const bool negative = *at == '-';
    int64_t digits = 0, divisor = 1;
    bool fraction = false;

    at += negative;
    if (at == end || end - at > EXACT_DIGITS || *at == '.')
        return false;
    for (; at < end; at++) {
        if (*at >= '0' && *at <= '9') {
            digits = digits * 10 + (*at - '0');
            divisor *= fraction ? 10 : 1;
        } else if (*at == '.' && !fraction) {
            fraction = true;
        } else {
            return false;
        }
    }
    *value = (double)(negative ? -digits : digits) / (double)divisor;
    return true;
}

static bool read_any_decimal(const stk_token *token, double *value)
{
    char text[LONGEST_NUMBER + 1], *end;

    *(char *)mempcpy(text, token->text, token->length) = '\0';
    if (strspn(text, "0123456789+-.eE ") < token->length)
        return false;
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return false;
    *value = strtod_l(text, &end, plain);
    freelocale(plain);
    return end > text && end[strspn(end, " ")] == '\0' && isfinite(*value);
}

static bool may_be_number(const stk_token *token)
{
    return (token->kind == STK_TOKEN_NUMBER || token->kind == STK_TOKEN_STRING) &&
           token->length > 0 && token->length <= LONGEST_NUMBER;
}

bool stk_token_to_double(const stk_token *token, double *value)
{
    return may_be_number(token) &&
           (read_short_decimal(token, value) || read_any_decimal(token, value));
}

/* Digit by digit, since a double holds only 53 bits. */
static bool read_digits(const stk_token *token, int64_t *value)
{
    const char *at = token->text, *end = at + token->length;
    const int64_t sign = *at == '-' ? -1 : 1;
    const char *first = at += sign < 0;

    for (*value = 0; at < end && *at >= '0' && *at <= '9'; at++)
        if (!stk_checked_mul(*value, 10, value) ||
            !stk_checked_add(*value, sign * (*at - '0'), value))
            return false;
    return at > first && (at == end || (end - at == 2 && memcmp(at, ".0", 2) == 0));
}

bool stk_token_to_integer(const stk_token *token, int64_t *value)
{
    double number;

    if (may_be_number(token) && read_digits(token, value))
        return true;
    if (!stk_token_to_double(token, &number) || fabs(number) >= 0x1p53 || number != floor(number))
        return false;
    *value = (int64_t)number;
    return true;
}

stk_status stk_refuse_token(const stk_token *token, const char *what, const char *expected)
{
    const char *quote = token->kind == STK_TOKEN_STRING ? "\"" : "";

    return stk_fail(STK_ERROR_DATA, "%s must be %s, but is %s%.*s%s", what, expected, quote,
                    (int)STK_MIN(token->length, LONGEST_QUOTE), token->text, quote);
}
