/* The paths and labels of a data set, packed: a file costs 25 bytes beyond its name, and
 * neighbours in one folder share that folder's path. */
#ifndef STK_FORMATS_PATH_TABLE_H
#define STK_FORMATS_PATH_TABLE_H

#include <limits.h>
#include <stoker/types.h>

typedef struct stk_path_entry {
    size_t folder, name; /* offsets of strings in `text`; a folder is empty or ends in a slash */
    int32_t label;
    bool is_absolute;
} stk_path_entry;

typedef struct stk_path_table {
    char *text; /* starts with the root, which is empty or ends in a slash */
    size_t text_size, text_capacity;
    size_t query;     /* the offset in `text` of what follows each relative path, or 0 */
    bool has_escapes; /* Relative paths need them. */
    stk_path_entry *entries;
    size_t count, capacity;
} stk_path_table;

/* Starts an empty table whose relative paths lie under the first `length` bytes of `root`. */
stk_status stk_path_table_init(stk_path_table *table, const char *root, size_t length);
void stk_path_table_free(stk_path_table *table); /* accepts a table of zeros */

/* For an empty table whose root was cut from an address. The query of that then follows each
 * relative path, and under http these get escapes. */
stk_status stk_path_table_follow(stk_path_table *table, const char *address);
const char *stk_path_table_query(const stk_path_table *table);
/* Starts an empty table with the root and the query of another. */
stk_status stk_path_table_init_like(stk_path_table *table, const stk_path_table *model);
/* Makes the relative paths of a table with a local root start from the working directory. */
void stk_path_table_drop_root(stk_path_table *table);

/* A path is absolute if it starts with a slash or a scheme. But one from a listing never is. */
stk_status stk_path_table_add(stk_path_table *table, const char *path, int32_t label);
stk_status stk_path_table_add_relative(stk_path_table *table, const char *path, int32_t label);

/* By label, then folder, then name, comparing bytes: the order of torchvision's ImageFolder. */
void stk_path_table_sort(stk_path_table *table);

/* Of the paths as they were listed, less any signatures, and the labels. */
uint64_t stk_path_table_fingerprint(const stk_path_table *table);

typedef struct stk_path {
    char full[PATH_MAX]; /* what to show */
    const char *listed;  /* the end of `full` that was added to the table */
} stk_path;

void stk_path_table_get(const stk_path_table *table, size_t index, stk_path *path);
/* What to open. */
void stk_path_table_locate(const stk_path_table *table, size_t index, char name[PATH_MAX]);

#endif
