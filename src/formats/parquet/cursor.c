#include "formats/parquet/cursor.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "storage/retry.h"

#include <inttypes.h>

typedef struct {
    stk_cursor *cursor;
    const stk_run_request *request;
    stk_run *run;
} job;

void stk_run_release(void *context)
{
    stk_run *run = context;

    if (!run || atomic_fetch_sub_explicit(&run->references, 1, memory_order_acq_rel) > 1)
        return;
    if (run->batch.release)
        run->batch.release(&run->batch);
    stk_free(run);
}

static void close_cursor(stk_cursor *cursor, const stk_parquet_files *table)
{
    if (cursor->handle)
        table->decoder.close_cursor(cursor->handle);
    cursor->handle = NULL;
}

static stk_status reopen(stk_cursor *cursor, const stk_run_request *request)
{
    const stk_parquet_decoder *decoder = &request->table->decoder;

    close_cursor(cursor, request->table);
    cursor->input = stk_parquet_input_of(request->table, request->group->file);
    return decoder->open_cursor(decoder->context, &cursor->input.public, request->group->number,
                                request->run_length, &cursor->handle);
}

static stk_status find_columns(const stk_parquet_files *table, const struct ArrowSchema *schema,
                               stk_run *run)
{
    for (int64_t i = 0; i < table->columns.count; i++) {
        stk_cell_type type = table->types[i];
        STK_TRY(stk_find_arrow_column(schema, table->columns.at[i], &run->columns[i]));
        STK_TRY(stk_merge_cell_types(&type, &run->columns[i].values.cells));
        run->columns[i].values.cells = type;
    }
    return STK_OK;
}

static stk_status call_decoder(void *context)
{
    const job *j = context;
    const stk_run_request *request = j->request;
    const stk_parquet_decoder *decoder = &request->table->decoder;
    const int64_t left = request->group->rows - request->number * request->run_length;
    const int64_t rows = STK_MIN(request->run_length, left);
    struct ArrowSchema schema = {0};
    stk_run *run = j->run;

    if (request->number == 0)
        STK_TRY(reopen(j->cursor, request));
    stk_status status =
        decoder->read_run(decoder->context, j->cursor->handle, &schema, &run->batch, &run->bytes);
    if (status == STK_OK && run->batch.length != rows)
        status = stk_fail(STK_ERROR_DATA, "it gave %" PRId64 " rows in place of %" PRId64,
                          run->batch.length, rows);
    if (status == STK_OK)
        status = find_columns(request->table, &schema, run);
    if (schema.release)
        schema.release(&schema);
    if (rows == left)
        close_cursor(j->cursor, request->table);
    return status;
}

static stk_status explain(const job *j, stk_status status, bool *is_damage)
{
    const stk_row_group *group = j->request->group;
    const stk_status of_storage = stk_take_read_error(&j->cursor->input);

    if (of_storage != STK_OK)
        return stk_flag_error(of_storage,
                              stk_last_error_info()->flags & STK_RETRYABLE ? 0 : STK_BAD_SHARD);
    *is_damage = status == STK_ERROR_DATA;
    if (!*is_damage)
        return status;
    stk_error_prefix(
        status, "row group %" PRId64 " is damaged, so rows %" PRId64 " to %" PRId64 " are lost: ",
        group->number, group->file_row + j->run->first - group->first,
        group->file_row + group->rows - 1);
    return stk_flag_error(status, STK_BAD_SHARD);
}

static stk_status decode(job *j, bool *is_damage)
{
    const stk_run_request *request = j->request;
    const size_t columns = (size_t)request->table->columns.count;

    STK_TRY(stk_check_cancelled(request->table->storage));
    if (!(j->run = stk_calloc(1, sizeof *j->run + columns * sizeof *j->run->columns)))
        return STK_ERROR_MEMORY;
    atomic_init(&j->run->references, 1);
    j->run->first = request->group->first + request->number * request->run_length;
    return explain(j, stk_call_on_thread(&j->cursor->thread, "stoker parquet", call_decoder, j),
                   is_damage);
}

stk_status stk_decode_run(stk_cursor *cursor, const stk_run_request *request, stk_run **run,
                          bool *is_damage)
{
    job j = {cursor, request, NULL};
    const stk_status status = decode(&j, is_damage);

    *run = status == STK_OK ? j.run : NULL;
    if (status != STK_OK) {
        stk_run_release(j.run);
        close_cursor(cursor, request->table);
    }
    return status;
}

void stk_cursor_destroy(stk_cursor *cursor, const stk_parquet_files *table)
{
    close_cursor(cursor, table);
    stk_call_thread_destroy(cursor->thread);
}
