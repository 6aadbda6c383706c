#include "formats/json/unescape.h"

#include "base/arith.h"
#include "base/error.h"
#include "base/utf8.h"

#include <stdlib.h>
#include <string.h>

enum { UNIT_BYTES = sizeof "\\uXXXX" - 1 };
enum { HIGH_SURROGATE = 0xD800, LOW_SURROGATE = 0xDC00, SURROGATE_BITS = 10 };

/* The UTF-16 unit of a \uXXXX, or -1 if that is not at `at`. */
static int32_t read_unit(const char *at)
{
    if (at[0] != '\\' || at[1] != 'u')
        return -1;
    for (int i = 2; i < UNIT_BYTES; i++)
        if (!at[i] || !strchr("0123456789abcdefABCDEF", at[i]))
            return -1;
    return (int32_t)strtol((char[]){at[2], at[3], at[4], at[5], '\0'}, NULL, 16);
}

static bool is_surrogate(int32_t unit, int32_t first)
{
    return unit >= first && unit < first + (1 << SURROGATE_BITS);
}

/* How many bytes the escape at `at` has, or 0 if it is not valid. */
static int read_escape(const char *at, int32_t *code)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = at[1] ? strchr(letters, at[1]) : NULL;

    if (letter) {
        *code = (uint8_t)meanings[letter - letters];
        return 2;
    }
    if ((*code = read_unit(at)) < 0)
        return 0;
    const int32_t next = read_unit(at + UNIT_BYTES);
    if (!is_surrogate(*code, HIGH_SURROGATE) || !is_surrogate(next, LOW_SURROGATE))
        return UNIT_BYTES;
    *code = 0x10000 + ((*code - HIGH_SURROGATE) << SURROGATE_BITS) + (next - LOW_SURROGATE);
    return 2 * UNIT_BYTES;
}

stk_status stk_json_unescape(char *text, size_t *length)
{
    const char *from = text, *end = text + *length;
    char *to = text;

    while (from < end) {
        if (*from != '\\') {
            *to++ = *from++;
            continue;
        }
        int32_t code = 0;
        const int bytes = read_escape(from, &code);
        if (bytes == 0)
            return stk_fail(STK_ERROR_DATA, "this is not JSON (a string has the bad escape `%.*s`)",
                            (int)STK_MIN(end - from, from[1] == 'u' ? UNIT_BYTES : 2), from);
        from += bytes;
        to = stk_utf8_encode(to, (uint32_t)code);
    }
    *length = (size_t)(to - text);
    return STK_OK;
}
