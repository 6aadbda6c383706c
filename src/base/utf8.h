#ifndef STK_BASE_UTF8_H
#define STK_BASE_UTF8_H

#include <stoker/types.h>

/* How many bytes the well-formed character at `text` has, or 0 if there is none. */
int stk_utf8_length(const char *text);
bool stk_is_utf8(const char *text);

/* Writes a code point as one to four bytes, and gives their end. */
char *stk_utf8_encode(char *to, uint32_t code);

#endif
