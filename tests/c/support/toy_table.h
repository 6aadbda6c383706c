/* A table in Arrow's structs, and a decoder that takes any file for Parquet with those rows. Row i
 * has the "id" i, and a "blob" of TOY_BLOB_BYTES that are all i. */
#ifndef STK_TESTS_TOY_TABLE_H
#define STK_TESTS_TOY_TABLE_H

#include "base/alloc.h"
#include "base/arith.h"

#include <stoker/table.h>
#include <string.h>

enum { TOY_GROUPS = 3, TOY_GROUP_ROWS = 40, TOY_BLOB_BYTES = 1024 };

static struct ArrowSchema toy_fields[] = {{.format = "w:1024", .name = "blob"},
                                          {.format = "i", .name = "id"}};
static const struct ArrowSchema toy_schema = {
    .format = "+s",
    .n_children = 2,
    .children = (struct ArrowSchema *[]){&toy_fields[0], &toy_fields[1]}};

typedef struct {
    struct ArrowArray columns[2], *children[2];
    const void *buffers[2][2];
    int32_t ids[TOY_GROUPS * TOY_GROUP_ROWS];
    uint8_t blobs[][TOY_BLOB_BYTES];
} toy_batch;

static void release_toy_batch(struct ArrowArray *batch)
{
    stk_free(batch->private_data);
    batch->release = NULL;
}

static stk_status make_toy_batch(int64_t first, int64_t rows, struct ArrowArray *batch)
{
    toy_batch *toy = stk_calloc(1, sizeof *toy + (size_t)rows * TOY_BLOB_BYTES);

    if (!toy)
        return STK_ERROR_MEMORY;
    for (int64_t i = 0; i < rows; i++) {
        toy->ids[i] = (int32_t)(first + i);
        memset(toy->blobs[i], toy->ids[i], TOY_BLOB_BYTES);
    }
    for (int i = 0; i < 2; i++) {
        toy->buffers[i][1] = i ? (void *)toy->ids : toy->blobs;
        toy->columns[i] = (struct ArrowArray){rows, .n_buffers = 2, .buffers = toy->buffers[i]};
        toy->children[i] = &toy->columns[i];
    }
    *batch = (struct ArrowArray){rows,
                                 .n_buffers = 1,
                                 .n_children = 2,
                                 .buffers = toy->buffers[0],
                                 .children = toy->children,
                                 .release = release_toy_batch,
                                 .private_data = toy};
    return STK_OK;
}

typedef struct {
    stk_parquet_file *file;
    int64_t next, end, run_length;
} toy_cursor;

static stk_status read_toy_footer(void *context, stk_parquet_file *file, stk_parquet_footer *footer)
{
    (void)context;
    STK_TRY(file->read(file, 0, &footer->fingerprint, STK_MIN(file->bytes, 8)));
    footer->schema = toy_schema;
    for (int i = 0; i < TOY_GROUPS; i++)
        STK_TRY(
            footer->add_group(footer, TOY_GROUP_ROWS, (int64_t)TOY_GROUP_ROWS * TOY_BLOB_BYTES));
    return STK_OK;
}

static stk_status open_toy_cursor(void *context, stk_parquet_file *file, int64_t group,
                                  int64_t run_length, void **made)
{
    toy_cursor *cursor = NULL;

    (void)context;
    STK_TRY(STK_NEW(cursor, 1));
    *cursor = (toy_cursor){file, group * TOY_GROUP_ROWS, (group + 1) * TOY_GROUP_ROWS, run_length};
    *made = cursor;
    return STK_OK;
}

static stk_status read_toy_run(void *context, void *handle, struct ArrowSchema *schema,
                               struct ArrowArray *batch, int64_t *bytes)
{
    toy_cursor *cursor = handle;
    const int64_t rows = STK_MIN(cursor->run_length, cursor->end - cursor->next);

    (void)context;
    STK_TRY(cursor->file->read(cursor->file, 0, &(char){0}, 1));
    *schema = toy_schema;
    *bytes = rows * TOY_BLOB_BYTES;
    cursor->next += rows;
    return make_toy_batch(cursor->next - rows, rows, batch);
}

static void close_toy_cursor(void *cursor)
{
    stk_free(cursor);
}

static stk_parquet_decoder toy_decoder = {sizeof toy_decoder, NULL,         read_toy_footer,
                                          open_toy_cursor,    read_toy_run, close_toy_cursor};

#endif
