#include "formats/decimal.h"

#include "base/arith.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXACT_DIGITS = 15, LONGEST_NUMBER = 400 };

/* Both the digits and the power of ten are exact, so their quotient is rounded correctly. */
static bool read_short_decimal(const char *text, size_t length, double *value)
{
    const char *at = text, *end = at + length;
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

static bool read_any_decimal(const char *text, size_t length, double *value)
{
    char copy[LONGEST_NUMBER + 1], *end;

    *(char *)mempcpy(copy, text, length) = '\0';
    if (strspn(copy, "0123456789+-.eE ") < length)
        return false;
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return false;
    *value = strtod_l(copy, &end, plain);
    freelocale(plain);
    return end > copy && end[strspn(end, " ")] == '\0' && isfinite(*value);
}

bool stk_parse_double(const char *text, size_t length, double *value)
{
    return length > 0 && length <= LONGEST_NUMBER &&
           (read_short_decimal(text, length, value) || read_any_decimal(text, length, value));
}

/* Digit by digit, since a double holds only 53 bits. */
static bool read_digits(const char *text, size_t length, int64_t *value)
{
    const char *at = text, *end = at + length;
    const int64_t sign = *at == '-' ? -1 : 1;
    const char *first = at += sign < 0;

    for (*value = 0; at < end && *at >= '0' && *at <= '9'; at++)
        if (!stk_checked_mul(*value, 10, value) ||
            !stk_checked_add(*value, sign * (*at - '0'), value))
            return false;
    return at > first && (at == end || (end - at == 2 && memcmp(at, ".0", 2) == 0));
}

bool stk_parse_integer(const char *text, size_t length, int64_t *value)
{
    double number;

    if (length > 0 && read_digits(text, length, value))
        return true;
    if (!stk_parse_double(text, length, &number) || fabs(number) >= 0x1p53 ||
        number != floor(number))
        return false;
    *value = (int64_t)number;
    return true;
}

double stk_shortest_decimal(float value)
{
    char text[32];

    for (int digits = 6; digits <= 9; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        const double decimal = strtod(text, NULL);
        if ((float)decimal == value)
            return decimal;
    }
    return value;
}
