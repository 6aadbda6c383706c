#include "base/utf8.h"

#include <string.h>

int stk_utf8_length(const char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    const int length = bytes[0] < 0x80 ? 1 : bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    uint32_t code = bytes[0] & 0x7FU >> length;

    if (length == 1)
        return 1;
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3F);
    }
    const bool valid = bytes[0] >= 0xC0 && bytes[0] < 0xF8 && code >= least[length] &&
                       code <= 0x10FFFF && (code < 0xD800 || code >= 0xE000);
    return valid ? length : 0;
}

bool stk_is_utf8(const char *text)
{
    for (int length = 1; *text; text += length)
        if (!(length = stk_utf8_length(text)))
            return false;
    return true;
}

size_t stk_utf8_span(const char *text, size_t bytes)
{
    size_t at = 0;

    for (int length = 1; at < bytes && length > 0; at += (size_t)length) {
        char last[4] = {0};
        const size_t left = bytes - at;
        length = stk_utf8_length(left < sizeof last ? memcpy(last, text + at, left) : text + at);
    }
    return at;
}

char *stk_utf8_encode(char *to, uint32_t code)
{
    static const uint8_t first_bits[] = {0, 0xC0, 0xE0, 0xF0};
    int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

    *to++ = (char)(first_bits[following] | code >> 6 * following);
    while (following--)
        *to++ = (char)(0x80 | (code >> 6 * following & 0x3F));
    return to;
}
