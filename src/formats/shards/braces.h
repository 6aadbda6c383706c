/* Patterns such as train-{0000..0146}.tar and {train,val}.tar, expanded as a shell does. */
#ifndef STK_FORMATS_SHARDS_BRACES_H
#define STK_FORMATS_SHARDS_BRACES_H

#include <stoker/storage.h>

enum { STK_MAX_PATHS = 1000000 };

typedef struct stk_paths {
    char **at;
    size_t count, capacity;
} stk_paths;

/* Appends what each pattern stands for. One that is itself the path of a file stays as it is. */
stk_status stk_expand_braces(stk_paths *paths, const stk_storage *storage, stk_strings patterns);
stk_status stk_paths_add(stk_paths *paths, const char *path);
void stk_paths_free(stk_paths *paths);

#endif
