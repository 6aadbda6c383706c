/* Tables, for the `source` argument of "readers.arrow" and the `decoder` of "readers.parquet". */
#ifndef STOKER_TABLE_H
#define STOKER_TABLE_H

#include <stoker/op.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Arrow's C data interface fixes these two, and the guard that all who declare them share. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

#endif

/* It, and all that it points to, must last until the pipeline has stopped. Nothing is released. */
typedef struct stk_arrow_table {
    size_t size;
    const struct ArrowSchema *schema; /* a struct, with a field for each column */
    const struct ArrowArray *batches;
    int64_t batch_count;
    stk_ints order; /* optional: row i of the table is row `order.at[i]` of the batches */
} stk_arrow_table;

/* The library reads, caches and shuffles Parquet files, but leaves it to the program to decode
 * them. It makes the next two structs, and later versions may add fields to them. */

typedef struct stk_parquet_file {
    int64_t bytes;
    uint64_t fingerprint; /* that its footer gave */
    /* Call it only within a callback, and on its thread. If it fails, so must the callback. */
    stk_status (*read)(struct stk_parquet_file *file, int64_t offset, void *to, int64_t bytes);
} stk_parquet_file;

typedef struct stk_parquet_footer {
    /* Sizes in memory are those of the reader's columns alone, and are estimates. */
    stk_status (*add_group)(struct stk_parquet_footer *footer, int64_t rows, int64_t bytes);
    bool wants_sample; /* of a few rows, for `extra_row_bytes` */

    /* The decoder sets these. */
    struct ArrowSchema schema; /* of all columns; the library releases it */
    uint64_t fingerprint;      /* of the file's content */
    int64_t extra_row_bytes;   /* what dictionaries add to the groups' sizes, in all files */
} stk_parquet_footer;

/* The callbacks are called on many threads at once, which may wait. All but the last end when the
 * pipeline has stopped. STK_ERROR_DATA means that a file is damaged. */
typedef struct stk_parquet_decoder {
    size_t size;
    void *context;

    stk_status (*read_footer)(void *context, stk_parquet_file *file, stk_parquet_footer *footer);
    /* A cursor passes through a row group, `run_length` rows at a time. It is used by one thread at
     * a time, and `file` lasts until it is closed. */
    stk_status (*open_cursor)(void *context, stk_parquet_file *file, int64_t group,
                              int64_t run_length, void **cursor);
    /* Gives a record batch that has the reader's columns, and its size in memory. The library
     * releases both structs, on any thread. */
    stk_status (*read_run)(void *context, void *cursor, struct ArrowSchema *schema,
                           struct ArrowArray *batch, int64_t *bytes);
    void (*close_cursor)(void *cursor);
} stk_parquet_decoder;

#ifdef __cplusplus
}
#endif
#endif
