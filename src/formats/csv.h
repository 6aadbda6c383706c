/* Cutting up CSV in place. A quote counts only at the start of a field. */
#ifndef STK_FORMATS_CSV_H
#define STK_FORMATS_CSV_H

#include <stoker/types.h>

#define STK_BLANKS " \t"

/* Like stk_next_line(), but a quoted field may hold line breaks. Adds its lines to `*lines`. */
char *stk_csv_next_row(char **rest, size_t *lines);

/* Cuts the next field out of a row, without blanks around it or quotes. NULL after the last. */
char *stk_csv_next_field(char **rest, char delimiter);

/* The opening quote of the field that ends the row, or NULL if that is not quoted. */
char *stk_csv_last_quoted_field(char *row);

/* Removes the quotes around a field and undoubles those in it, if it is one quoted field. */
bool stk_csv_unquote(char *field);

/* Ends the text before any of `characters` that it ends with, and skips its leading blanks. */
char *stk_csv_trim(char *text, const char *characters);

#endif
