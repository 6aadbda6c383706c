/* Sets of extensions, as texts such as "cls/jpg". No extension has a slash in it. */
#ifndef STK_FORMATS_SHARDS_EXTENSIONS_H
#define STK_FORMATS_SHARDS_EXTENSIONS_H

#include <stoker/types.h>

void stk_add_extension(char *set, size_t size, const char *extension); /* if there is room */

/* Takes the first off a set. False if it is empty. */
bool stk_next_extension(const char **set, char *extension, size_t size);

/* Leaves in `*common` those that `set` has too. If it is NULL, it becomes a copy. */
stk_status stk_keep_common_extensions(char **common, const char *set);

#endif
