#include "base/alloc.h"
#include "base/arith.h"
#include "base/hash.h"
#include "base/sized.h"
#include "ops/readers/table.h"

#include <inttypes.h>

enum { HASHED_ROWS = 64, HASHED_BYTES = 1024 };

typedef struct {
    stk_table_args table;
    void *source;
    stk_reader_args reader;
} arrow_args;

static const stk_param params[] = {
    STK_PARAM(POINTER, arrow_args, source, .required = true, .doc = "An stk_arrow_table."),
    STK_GROUP(arrow_args, table, stk_table_params),
    STK_READER_PARAMS(arrow_args, reader),
    {0},
};

typedef struct {
    stk_arrow_table table;
    int64_t *starts; /* of each batch, and then the end of the last */
    stk_arrow_column *columns;
    stk_selection selection;
    uint64_t fingerprint;
} arrow_reader;

static stk_status read_source(const arrow_args *args, stk_arrow_table *table)
{
    if (!args->source)
        return stk_fail(STK_ERROR_ARGUMENT, "`source` must be an stk_arrow_table");
    STK_TRY(STK_CHECK_SIZE(stk_arrow_table, args->source));
    stk_widen(table, sizeof *table, args->source);
    return STK_OK;
}

static stk_status infer(stk_workspace *ws)
{
    const arrow_args *args = stk_args(ws);
    stk_arrow_table table = {0};

    STK_TRY(stk_check_table_args(&args->table));
    STK_TRY(read_source(args, &table));
    for (int i = 0; i < args->table.columns.count; i++) {
        stk_arrow_column column;
        const stk_cell_type *cells = &column.values.cells;
        STK_TRY(stk_find_arrow_column(table.schema, args->table.columns.at[i], &column));
        STK_TRY(stk_check_column_type(args->table.columns.at[i], cells));
        stk_describe_column(ws, i, cells);
    }
    return STK_OK;
}

static stk_status share(stk_workspace *ws, int output, const stk_tensor *view, void *context)
{
    (void)context;
    stk_view_output(ws, output, STK_OUTLIVES_SAMPLES, view);
    return STK_OK;
}

static stk_table_row locate(const arrow_reader *reader, int64_t index)
{
    const int64_t row = stk_selected_row(&reader->selection, index);
    const int64_t stored = reader->table.order.at ? reader->table.order.at[row] : row;
    int64_t batch = 0;

    for (int64_t left = reader->table.batch_count; left > 1; left -= left / 2)
        if (reader->starts[batch + left / 2] <= stored)
            batch += left / 2;
    return (stk_table_row){reader->columns, &reader->table.batches[batch],
                           stored - reader->starts[batch], .shown_row = row, .share = share};
}

/* Text may be a path, whose folder says only where the data is kept. */
static uint64_t hash_cell(uint64_t hash, const stk_arrow_field *field, const stk_table_row *row)
{
    stk_arrow_cell cell;

    if (stk_read_arrow_cell(field, row->batch, row->row, &cell) != STK_OK || cell.is_null ||
        cell.tensor.type == STK_BOOL || !cell.tensor.data)
        return hash;
    const char *data = cell.tensor.data, *end = data + stk_tensor_bytes(&cell.tensor);
    const char *slash = field->cells.is_text ? memrchr(data, '/', (size_t)(end - data)) : NULL;
    const char *begin = slash ? slash + 1 : data;
    return stk_hash_bytes(stk_hash_number(hash, end - begin), begin,
                          (size_t)STK_MIN(end - begin, HASHED_BYTES));
}

/* A table may be far larger than memory, so only some rows count. */
static uint64_t fingerprint_of(const arrow_reader *reader, int64_t column_count)
{
    const stk_ints *order = &reader->table.order;
    uint64_t hash = stk_hash_selection(STK_EMPTY_HASH, &reader->selection);

    hash = stk_hash_bytes(hash, order->at, order->at ? (size_t)order->count * sizeof(int64_t) : 0);
    for (int64_t i = 0; i < HASHED_ROWS; i++) {
        const stk_table_row row = locate(reader, reader->selection.count * i / HASHED_ROWS);
        for (int64_t column = 0; column < column_count; column++)
            hash = hash_cell(hash, &reader->columns[column].values, &row);
    }
    return hash;
}

static stk_status count_rows(arrow_reader *reader, int64_t *rows)
{
    const stk_arrow_table *table = &reader->table;

    STK_TRY(STK_NEW(reader->starts, table->batch_count + 1));
    for (int64_t i = 0; i < table->batch_count; i++)
        reader->starts[i + 1] = reader->starts[i] + table->batches[i].length;
    const int64_t stored = reader->starts[table->batch_count];
    for (int64_t i = 0; table->order.at && i < table->order.count; i++)
        if (table->order.at[i] < 0 || table->order.at[i] >= stored)
            return stk_fail(STK_ERROR_ARGUMENT,
                            "the table's order names row %" PRId64 " of %" PRId64,
                            table->order.at[i], stored);
    *rows = table->order.at ? table->order.count : stored;
    return *rows > 0 ? STK_OK : stk_fail(STK_ERROR_DATA, "the table has no rows");
}

static stk_status open_reader(stk_workspace *ws, void **state)
{
    const arrow_args *args = stk_args(ws);
    const stk_strings *names = &args->table.columns;
    arrow_reader *reader = NULL;
    int64_t rows = 0;

    STK_TRY(STK_NEW(reader, 1));
    *state = reader;
    STK_TRY(read_source(args, &reader->table));
    STK_TRY(STK_NEW(reader->columns, names->count));
    for (int64_t i = 0; i < names->count; i++)
        STK_TRY(stk_find_arrow_column(reader->table.schema, names->at[i], &reader->columns[i]));
    STK_TRY(count_rows(reader, &rows));
    STK_TRY(stk_select_rows(args->table.select, rows, &reader->selection));
    reader->fingerprint = fingerprint_of(reader, names->count);
    return STK_OK;
}

static void close_reader(void *state)
{
    arrow_reader *reader = state;

    if (!reader)
        return;
    stk_free(reader->starts);
    stk_free(reader->columns);
    stk_free(reader->selection.rows);
    stk_free(reader);
}

static void describe(const void *state, stk_reader_info *info)
{
    const arrow_reader *reader = state;

    info->epoch_size = reader->selection.count;
    info->fingerprint = reader->fingerprint;
}

static stk_status read_row(stk_workspace *ws, int64_t index)
{
    const stk_table_row row = locate(stk_state(ws), index);

    return stk_give_row(ws, &row);
}

const stk_op stk_op_readers_arrow = {
    .size = sizeof(stk_op),
    .name = "readers.arrow",
    .doc = "Reads the rows of an Arrow table in place, and gives an output for each column.",
    .count_outputs = stk_table_count_outputs,
    .params = params,
    .args_size = sizeof(arrow_args),
    .traits = STK_READER_TRAITS, /* It waits for files that a row only names. */
    .infer = infer,
    .open = open_reader,
    .close = close_reader,
    .describe_reader = describe,
    .read = read_row,
};
