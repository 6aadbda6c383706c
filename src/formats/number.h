/* A number as a person or a program wrote it, as an element of a tensor. */
#ifndef STK_FORMATS_NUMBER_H
#define STK_FORMATS_NUMBER_H

#include <stoker/types.h>

/* Takes decimals whatever the locale, and in any case true, false, nan and inf. Fails if the type
 * cannot hold the number; only a float may round it. The text need not be terminated. */
stk_status stk_read_number(const char *text, size_t length, stk_type type, void *element);

/* Whether it is all digits, and too large for a float64 to be sure to hold it exactly. */
bool stk_is_long_integer(const char *text, size_t length);

#endif
