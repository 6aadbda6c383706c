/* A *position* counts the selected rows in the order in which they are stored. */
#include "base/alloc.h"
#include "base/arith.h"
#include "base/sized.h"
#include "formats/parquet/cache.h"
#include "formats/parquet/paths.h"
#include "ops/readers/table.h"
#include "storage/stack.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    WINDOW_BYTES = 128 << 20,
    WINDOWS_IN_CACHE = 4, /* the present, the next, and the runs that lie partly outside them */
    STREAMING_WIDTH = 8,
    LEAST_PARTS = 3, /* Longer stretches of so few groups would cost memory, and mix no better. */
};

typedef struct {
    stk_table_args table;
    stk_strings paths;
    void *decoder;
    int64_t memory_bytes;
    stk_reader_args reader;
} parquet_args;

static const stk_param params[] = {
    STK_PARAM(STRINGS, parquet_args, paths, .required = true,
              .doc = "Parquet files, folders of them, or patterns with braces or `*`."),
    STK_GROUP(parquet_args, table, stk_table_params),
    STK_PARAM(POINTER, parquet_args, decoder, .required = true, .doc = "An stk_parquet_decoder."),
    STK_PARAM(INT, parquet_args, memory_bytes, .value = 512 << 20, .min = 1, .max = 0x1p50,
              .keeps_results = true,
              .doc = "The size of the cache of decoded rows. Data that does not fit in it is "
                     "shuffled by blocks."),
    STK_READER_PARAMS(parquet_args, reader),
    {0},
};

typedef struct {
    int64_t row, index;
} stored_row;

typedef struct {
    stk_parquet_files table;
    stk_run_cache *cache;
    stk_selection selection;
    stored_row *stored; /* by position; NULL if the selection is in that order */
    stk_reader_info info;

    _Atomic int64_t reads;
    atomic_bool has_warned;
} parquet_reader;

static stk_status infer(stk_workspace *ws)
{
    const parquet_args *args = stk_args(ws);
    const parquet_reader *reader = stk_state(ws);

    for (int i = 0; reader && i < stk_output_count(ws); i++)
        stk_describe_column(ws, i, &reader->table.types[i]);
    STK_TRY(stk_check_table_args(&args->table));
    if (args->paths.count == 0)
        return stk_fail(STK_ERROR_ARGUMENT, "`paths` is empty");
    if (!args->decoder)
        return stk_fail(STK_ERROR_ARGUMENT, "`decoder` must be an stk_parquet_decoder");
    return STK_CHECK_SIZE(stk_parquet_decoder, args->decoder);
}

/* Blocks. */

static int64_t row_at(const parquet_reader *reader, int64_t position)
{
    return reader->stored ? reader->stored[position].row
                          : stk_selected_row(&reader->selection, position);
}

static int64_t stored_index(const void *state, int64_t position)
{
    const parquet_reader *reader = state;

    return reader->stored ? reader->stored[position].index : position;
}

static int64_t block_end(const void *state, int64_t position)
{
    const parquet_reader *reader = state;
    const stk_row_group *group = stk_group_holding(&reader->table, row_at(reader, position));

    for (int64_t left = reader->selection.count - position; left > 1; left -= left / 2)
        if (row_at(reader, position + left / 2) < group->first + group->rows)
            position += left / 2;
    return position + 1;
}

static void advise(void *state, stk_advice advice, int64_t begin, int64_t end)
{
    const parquet_reader *reader = state;

    stk_advise_runs(reader->cache, advice, row_at(reader, begin), row_at(reader, end - 1) + 1);
}

/* Opening. */

static int compare_stored(const void *one, const void *other)
{
    const stored_row *a = one, *b = other;
    const int64_t difference = a->row != b->row ? a->row - b->row : a->index - b->index;

    return (difference > 0) - (difference < 0);
}

static stk_status sort_selection(parquet_reader *reader)
{
    const stk_selection *selection = &reader->selection;
    bool is_sorted = true;

    for (int64_t i = 1; selection->rows && i < selection->count; i++)
        is_sorted &= selection->rows[i - 1] <= selection->rows[i];
    if (is_sorted)
        return STK_OK;
    STK_TRY(STK_NEW(reader->stored, selection->count));
    for (int64_t i = 0; i < selection->count; i++)
        reader->stored[i] = (stored_row){selection->rows[i], i};
    qsort(reader->stored, (size_t)selection->count, sizeof *reader->stored, compare_stored);
    return STK_OK;
}

/* A window takes whole groups if all are small, and otherwise a part of each of a few. */
static void plan_blocks(parquet_reader *reader, int64_t budget)
{
    const double window = (double)STK_MIN(budget / WINDOWS_IN_CACHE, WINDOW_BYTES);
    const int64_t samples = reader->selection.count, cursors = stk_cursor_limit(reader->cache);
    stk_reader_info *info = &reader->info;
    double bytes = 0, groups = 0;

    for (int64_t at = 0; at < samples; at = block_end(reader, at)) {
        const stk_row_group *group = stk_group_holding(&reader->table, row_at(reader, at));
        bytes += (double)stk_cached_group_bytes(reader->cache, group);
        groups++;
    }
    const double sample_bytes = STK_MAX(bytes / (double)samples, 1);
    info->sample_bytes = (int64_t)sample_bytes;
    info->needs_blocks = !stk_expect_cached_bytes(reader->cache, bytes);
    if (cursors == 0) {
        info->max_width = (int64_t)STK_MAX(window / (bytes / groups), 1);
        return;
    }
    info->max_width = STK_MIN(STK_MIN(cursors, STREAMING_WIDTH), (int64_t)groups);
    const double part = window / (double)STK_MAX(info->max_width, LEAST_PARTS);
    info->run_length = (int64_t)STK_MAX(part / sample_bytes, 1);
}

/* Storage tells an outage from a missing file by the folder, and spares its cache a huge set. */
static void announce_files(const stk_parquet_files *table)
{
    int64_t remote_bytes = 0;

    stk_expect_data_file(table->storage, table->paths.at[0]);
    stk_expect_data_file(table->storage, table->paths.at[table->paths.count - 1]);
    for (const stk_row_group *g = table->groups; g < table->groups + table->group_count; g++)
        remote_bytes += STK_MIN(g->bytes, g->file->info.size);
    if (stk_is_remote(table->storage, table->paths.at[0]))
        stk_expect_remote_bytes(table->storage, remote_bytes);
}

static stk_status report(void *ws, double done)
{
    return stk_report_progress(ws, "Reading the footers of Parquet files", done);
}

static stk_status open_files(stk_workspace *ws, stk_parquet_files *table)
{
    const parquet_args *args = stk_args(ws);

    table->storage = stk_node_storage(ws);
    table->columns = args->table.columns;
    stk_widen(&table->decoder, sizeof table->decoder, args->decoder);
    STK_TRY(stk_find_parquet_files(&table->paths, table->storage, args->paths));
    STK_TRY(report(ws, 0));
    STK_TRY(stk_read_parquet_footers(table, report, ws));
    STK_TRY(report(ws, 1));
    for (int64_t i = 0; i < table->columns.count; i++)
        STK_TRY(stk_check_column_type(table->columns.at[i], &table->types[i]));
    announce_files(table);
    return STK_OK;
}

static stk_status open_reader(stk_workspace *ws, void **state)
{
    const parquet_args *args = stk_args(ws);
    parquet_reader *reader = NULL;

    STK_TRY(STK_NEW(reader, 1));
    *state = reader;
    STK_TRY(open_files(ws, &reader->table));
    STK_TRY(stk_select_rows(args->table.select, reader->table.rows, &reader->selection));
    STK_TRY(sort_selection(reader));
    STK_TRY(stk_run_cache_create(&reader->table, args->memory_bytes, &reader->cache));
    plan_blocks(reader, args->memory_bytes);
    reader->info.fingerprint =
        stk_hash_selection(stk_parquet_fingerprint(&reader->table), &reader->selection);
    return STK_OK;
}

static void close_reader(void *state)
{
    parquet_reader *reader = state;

    if (!reader)
        return;
    stk_run_cache_destroy(reader->cache);
    stk_parquet_files_free(&reader->table);
    stk_free(reader->selection.rows);
    stk_free(reader->stored);
    stk_free(reader);
}

static void describe(const void *state, stk_reader_info *info)
{
    const parquet_reader *reader = state;

    info->epoch_size = reader->selection.count;
    info->fingerprint = reader->info.fingerprint;
    info->sample_bytes = reader->info.sample_bytes;
    info->run_length = reader->info.run_length;
    info->max_width = reader->info.max_width;
    info->needs_blocks = info->only_blocks = reader->info.needs_blocks;
}

/* Reading. */

/* Sizes are estimates, and a sampler or `select` can ask for any order. */
static void warn_of_waste(stk_workspace *ws, parquet_reader *reader)
{
    const double reads = (double)atomic_fetch_add_explicit(&reader->reads, 1, memory_order_relaxed);
    const double epochs = reads / (double)reader->selection.count;
    const double passes = (double)stk_decoded_rows(reader->cache) / (double)reader->table.rows;

    if (passes > 8 * (1 + epochs) && !atomic_exchange(&reader->has_warned, true))
        stk_warn(ws, "the data does not fit in memory_bytes, and in this order most of it is "
                     "decoded again and again; raise that, or use Loader(shuffle=\"blocks\")");
}

static stk_status share(stk_workspace *ws, int output, const stk_tensor *view, void *context)
{
    stk_run *run = context;

    atomic_fetch_add_explicit(&run->references, 1, memory_order_relaxed);
    return stk_lend_output(ws, output, view, stk_run_release, run);
}

static stk_status read_row(stk_workspace *ws, int64_t index)
{
    parquet_reader *reader = stk_state(ws);
    const int64_t row = stk_selected_row(&reader->selection, index);
    const stk_row_group *group = stk_group_holding(&reader->table, row);
    stk_run *run = NULL;
    bool may_hold = false;

    STK_TRY(stk_set_source(ws, group->file->path, 0));
    STK_TRY(stk_take_run(reader->cache, row, &run, &may_hold));
    warn_of_waste(ws, reader);
    const stk_status status = stk_give_row(
        ws, &(stk_table_row){run->columns, &run->batch, row - run->first, group->file->path,
                             group->file_row + row - group->first, may_hold ? share : NULL, run});
    stk_run_release(run);
    return status;
}

const stk_op stk_op_readers_parquet = {
    .size = sizeof(stk_op),
    .name = "readers.parquet",
    .doc = "Reads the rows of Parquet files, and gives an output for each column.",
    .count_outputs = stk_table_count_outputs,
    .params = params,
    .args_size = sizeof(parquet_args),
    .traits = STK_READER_TRAITS | STK_OP_INFERS_LATE,
    .infer = infer,
    .open = open_reader,
    .close = close_reader,
    .describe_reader = describe,
    .read = read_row,
    .block_end = block_end,
    .advise = advise,
    .stored_index = stored_index,
};
