/* Numbers written in decimal, whatever the locale. */
#ifndef STK_FORMATS_DECIMAL_H
#define STK_FORMATS_DECIMAL_H

#include <stoker/types.h>

/* Whether the whole text is such a number, and finite. 3.0 and 3e0 are integers. The text need
 * not be terminated. */
bool stk_parse_double(const char *text, size_t length, double *value);
bool stk_parse_integer(const char *text, size_t length, int64_t *value);

/* The number with the fewest digits that is read back as this float: 0.1, not 0.100000001. */
double stk_shortest_decimal(float value);

#endif
