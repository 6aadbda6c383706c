#ifndef STK_BASE_UTF8_H
#define STK_BASE_UTF8_H

#include <stoker/types.h>

/* How many bytes the well-formed character at `text` has, or 0 if there is none. */
int stk_utf8_length(const char *text);
bool stk_is_utf8(const char *text);
/* How many of the first `bytes` are whole characters. These need no zero after them. */
size_t stk_utf8_span(const char *text, size_t bytes);

/* Writes a code point as one to four bytes, and gives their end. */
char *stk_utf8_encode(char *to, uint32_t code);

#endif
