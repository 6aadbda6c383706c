/* Text of any length, written with stdio. */
#ifndef STK_BASE_COMPOSE_H
#define STK_BASE_COMPOSE_H

#include <stdio.h>
#include <stoker/types.h>

/* Gives all that `write` wrote, for stk_free(). It need not check its writes. */
stk_status stk_compose(stk_status (*write)(FILE *out, const void *context), const void *context,
                       char **text);

/* As a JSON string, and as its inside. A byte that is no UTF-8 becomes the text \xNN. */
void stk_write_json_text(FILE *out, const char *text);
void stk_write_json_characters(FILE *out, const char *text);

/* Writes number / 10^places, with a point whatever the locale. Neither may be negative. */
void stk_write_decimal(FILE *out, int64_t number, int places);

/* Closes a file, and fails if a write did, or if it is NULL because it did not open. */
stk_status stk_finish_file(FILE *out, const char *path);

#endif
