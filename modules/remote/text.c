#include "text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

void text_clear(text *to)
{
    to->length = 0;
    to->overflows = false;
    to->at[0] = '\0';
}

void text_add(text *to, const char *from, size_t length)
{
    text_printf(to, "%.*s", (int)(length < TEXT_SIZE ? length : TEXT_SIZE), from);
}

void text_printf(text *to, const char *format, ...)
{
    const size_t room = TEXT_SIZE - to->length;
    va_list args;

    va_start(args, format);
    const size_t length = (size_t)vsnprintf(to->at + to->length, room, format, args);
    va_end(args);
    to->overflows |= length >= room;
    to->length += length < room ? length : room - 1;
}

void text_encode(text *to, const char *from, size_t length, const char *kept)
{
    for (const char *at = from; at < from + length; at++) {
        const unsigned char c = (unsigned char)*at;
        const bool is_plain = (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z') ||
                              strchr("-._~", c) || strchr(kept, c);
        text_printf(to, is_plain ? "%c" : "%%%02X", c);
    }
}

bool decode_form(char *encoded)
{
    char *to = encoded;

    for (const char *at = encoded; *at; at++, to++) {
        if (*at != '%') {
            *to = *at == '+' ? ' ' : *at;
            continue;
        }
        const char digits[] = {at[1], at[1] ? at[2] : '\0', '\0'};
        if (strspn(digits, "0123456789abcdefABCDEF") < 2 || !(*to = (char)strtol(digits, NULL, 16)))
            return false;
        at += 2;
    }
    *to = '\0';
    return true;
}

bool starts_with(const char *whole, const char *start)
{
    return strncmp(whole, start, strlen(start)) == 0;
}

bool ends_with(const char *whole, const char *end)
{
    const size_t length = strlen(whole), end_length = strlen(end);

    return length >= end_length && strcmp(whole + length - end_length, end) == 0;
}

bool copy_text(char *to, size_t size, const char *from)
{
    return (size_t)snprintf(to, size, "%s", from) < size;
}

const char *either(const char *first, const char *second)
{
    return first ? first : second;
}

const char *variable(const char *name)
{
    const char *value = secure_getenv(name);

    return value && *value ? value : NULL;
}

uint64_t hash_text(uint64_t seed, const char *from)
{
    return XXH64(from ? from : "", from ? strlen(from) : 0, seed) | 1;
}

stk_status buffer_add(buffer *to, const void *data, size_t bytes)
{
    if (bytes >= to->capacity - to->length) {
        const size_t capacity = 2 * to->length + bytes + 1;
        char *grown = realloc(to->data, capacity);
        if (!grown)
            return fail_for_memory();
        to->data = grown;
        to->capacity = capacity;
    }
    memcpy(to->data + to->length, data, bytes);
    to->length += bytes;
    to->data[to->length] = '\0';
    return STK_OK;
}

stk_status fail_for_memory(void)
{
    stk_fail(STK_ERROR_MEMORY, "out of memory");
    return STK_ERROR_MEMORY;
}
