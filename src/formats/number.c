#include "formats/number.h"

#include "base/arith.h"
#include "base/utf8.h"
#include "formats/decimal.h"
#include "kernels/convert/convert.h"
#include "tensor/type.h"

#include <math.h>
#include <stoker/op.h>
#include <string.h>

enum { LONGEST_QUOTE = 40 };

/* Not strncasecmp(), which depends on the locale. */
static bool is_word(const char *text, size_t length, const char *word)
{
    if (strlen(word) != length)
        return false;
    for (size_t i = 0; i < length; i++)
        if ((text[i] >= 'A' && text[i] <= 'Z' ? text[i] - 'A' + 'a' : text[i]) != word[i])
            return false;
    return true;
}

static bool parse_real(const char *text, size_t length, double *value)
{
    static const struct {
        const char *word;
        double value;
    } words[] = {{"true", 1},
                 {"false", 0},
                 {"nan", NAN},
                 {"inf", INFINITY},
                 {"infinity", INFINITY},
                 {"-inf", -INFINITY},
                 {"-infinity", -INFINITY}};

    if (stk_parse_double(text, length, value)) {
        *value = *text == '-' ? -fabs(*value) : *value; /* for -0.0 */
        return true;
    }
    for (size_t i = 0; i < STK_COUNT(words); i++) {
        *value = words[i].value;
        if (is_word(text, length, words[i].word))
            return true;
    }
    return false;
}

static bool parse_unsigned(const char *text, size_t length, uint64_t *value)
{
    *value = 0;
    for (size_t i = 0; i < length; i++) {
        const uint64_t digit = (uint64_t)(text[i] - '0');
        if (digit > 9 || *value > (UINT64_MAX - digit) / 10)
            return false;
        *value = *value * 10 + digit;
    }
    return true;
}

static bool store_float(double real, stk_type type, void *element)
{
    double stored = 0;

    stk_convert(element, type, &real, STK_FLOAT64, 1);
    stk_convert(&stored, STK_FLOAT64, element, type, 1);
    return !isfinite(real) || isfinite(stored);
}

static bool store_integer(const char *text, size_t length, double real, stk_type type,
                          void *element)
{
    int64_t integer = 0, stored = 0;

    if (type == STK_UINT64 && parse_unsigned(text, length, element))
        return true;
    if (fabs(real) < 0x1p53)
        integer = (int64_t)real;
    else if (!stk_parse_integer(text, length, &integer))
        return false;
    stk_convert(element, type, &integer, STK_INT64, 1);
    stk_convert(&stored, STK_INT64, element, type, 1);
    return stored == integer;
}

/* As much of the first line as a message can show. */
static int quoted_length(const char *text, size_t length)
{
    const size_t whole = stk_utf8_span(text, STK_MIN(length, LONGEST_QUOTE));
    size_t shown = 0;

    while (shown < whole && (uint8_t)text[shown] >= ' ')
        shown++;
    return (int)shown;
}

stk_status stk_read_number(const char *text, size_t length, stk_type type, void *element)
{
    double real = 0;
    const bool is_number = parse_real(text, length, &real);

    if (is_number &&
        (stk_type_is_float(type)
             ? store_float(real, type, element)
             : real == floor(real) && store_integer(text, length, real, type, element)))
        return STK_OK;
    const int shown = quoted_length(text, length);
    const char *more = (size_t)shown < length ? "..." : "";
    if (!is_number)
        return stk_fail(STK_ERROR_DATA, "expected one number, but got \"%.*s%s\"", shown, text,
                        more);
    if (real != floor(real))
        return stk_fail(STK_ERROR_DATA, "%.*s%s is not a whole number, so it needs a float 'dtype'",
                        shown, text, more);
    return stk_fail(STK_ERROR_DATA, "%.*s%s does not fit the 'dtype' %s", shown, text, more,
                    stk_type_name(type));
}

bool stk_is_long_integer(const char *text, size_t length)
{
    double real = 0;

    for (size_t i = length > 0 && *text == '-'; i < length; i++)
        if (text[i] < '0' || text[i] > '9')
            return false;
    return stk_parse_double(text, length, &real) && fabs(real) >= 0x1p53;
}
