/* Parquet files as their footers describe them, and their bytes for the decoder. */
#ifndef STK_FORMATS_PARQUET_FILES_H
#define STK_FORMATS_PARQUET_FILES_H

#include "formats/arrow/column.h"
#include "formats/shards/braces.h"

typedef struct stk_table_file {
    const char *path;
    stk_file_info info; /* at build */
    uint64_t fingerprint;
} stk_table_file;

typedef struct stk_row_group {
    const stk_table_file *file;
    int64_t number, file_row; /* in that */
    int64_t first, rows;      /* among those of all files */
    int64_t bytes;            /* once decoded; an estimate */
} stk_row_group;

typedef struct stk_parquet_files {
    /* The caller sets these, and keeps the first two alive. */
    const stk_storage *storage; /* of stk_node_storage() */
    stk_strings columns;
    stk_parquet_decoder decoder;

    stk_paths paths;
    stk_table_file *files;
    stk_cell_type *types;  /* for each column */
    stk_row_group *groups; /* those that have rows */
    int64_t group_count, rows;
} stk_parquet_files;

/* Reads the footers of `paths`, many at once, and calls `report` meanwhile. */
stk_status stk_read_parquet_footers(stk_parquet_files *table,
                                    stk_status (*report)(void *context, double done),
                                    void *context);
void stk_parquet_files_free(stk_parquet_files *table); /* also after a failure */

uint64_t stk_parquet_fingerprint(const stk_parquet_files *table);
const stk_row_group *stk_group_holding(const stk_parquet_files *table, int64_t row);

/* A file, as the decoder sees it. */
typedef struct stk_parquet_input {
    stk_parquet_file public;
    const stk_storage *storage;
    const stk_table_file *file;
    const stk_error *error; /* of the first read that failed */
} stk_parquet_input;

stk_parquet_input stk_parquet_input_of(const stk_parquet_files *table, const stk_table_file *file);
/* After a call of the decoder: if a read has failed, that becomes the thread's error and its status
 * is given. Otherwise STK_OK. */
stk_status stk_take_read_error(stk_parquet_input *input);

#endif
