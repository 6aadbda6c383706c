/* Text of any length, written with stdio. */
#ifndef STK_BASE_COMPOSE_H
#define STK_BASE_COMPOSE_H

#include <stdio.h>
#include <stoker/types.h>

/* Gives all that `write` wrote, for stk_free(). It need not check its writes. */
stk_status stk_compose(stk_status (*write)(FILE *out, const void *context), const void *context,
                       char **text);

/* Closes a file, and fails if a write did, or if it is NULL because it did not open. */
stk_status stk_finish_file(FILE *out, const char *path);

#endif
