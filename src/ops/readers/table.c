#include "ops/readers/table.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/utf8.h"
#include "tensor/tensor.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

/* A smaller cell is copied, which is cheaper than a reference, and keeps no batch alive. */
enum { LEAST_SHARED_BYTES = 1024, SOURCE_BYTES = PATH_MAX + 256 };

const stk_param stk_table_params[] = {
    STK_PARAM(STRINGS, stk_table_args, columns, .required = true,
              .doc = "The columns to read, one for each output. Dots reach into structs."),
    STK_PARAM(TENSOR, stk_table_args, select, .optional = true,
              .doc = "The rows that make the data set: their indices as int64, or a bool for each "
                     "row."),
    {0},
};

int stk_table_count_outputs(const void *args)
{
    return (int)STK_CLAMP(((const stk_table_args *)args)->columns.count, 1, STK_MAX_COLUMNS);
}

stk_status stk_check_table_args(const stk_table_args *args)
{
    const stk_tensor *select = args->select;

    if (args->columns.count < 1 || args->columns.count > STK_MAX_COLUMNS)
        return stk_fail(STK_ERROR_ARGUMENT, "`columns` must have 1 to %d names, but has %" PRId64,
                        STK_MAX_COLUMNS, args->columns.count);
    if (select && (select->ndim != 1 || (select->type != STK_INT64 && select->type != STK_BOOL)))
        return stk_fail(STK_ERROR_ARGUMENT, "`select` must be a list of int64 or of bools; got %s",
                        stk_describe(select).text);
    return STK_OK;
}

stk_status stk_check_column_type(const char *name, const stk_cell_type *type)
{
    if (type->type == STK_NO_TYPE)
        return stk_fail(STK_ERROR_DATA, "the column \"%s\": its type is null, so it has no values",
                        name);
    return STK_OK;
}

void stk_describe_column(stk_workspace *ws, int output, const stk_cell_type *type)
{
    stk_tensor_set_layout(stk_shape_output(ws, output, type->type, type->ndim, NULL),
                          stk_cell_layout(type));
}

/* Selections. */

static stk_status select_by_mask(const stk_tensor *select, int64_t row_count, stk_selection *out)
{
    const uint8_t *mask = select->data;
    int64_t count = 0;

    if (select->shape[0] != row_count)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "`select` has %" PRId64 " bools, but there are %" PRId64 " rows",
                        select->shape[0], row_count);
    for (int64_t row = 0; row < row_count; row++)
        count += mask[row] != 0;
    STK_TRY(STK_NEW(out->rows, count));
    for (int64_t row = 0; row < row_count; row++)
        if (mask[row])
            out->rows[out->count++] = row;
    return STK_OK;
}

static stk_status select_by_indices(const stk_tensor *select, int64_t row_count, stk_selection *out)
{
    const int64_t *rows = select->data;

    STK_TRY(STK_NEW(out->rows, select->shape[0]));
    for (; out->count < select->shape[0]; out->count++) {
        const int64_t row = out->rows[out->count] = rows[out->count];
        if (row < 0 || row >= row_count)
            return stk_fail(STK_ERROR_ARGUMENT,
                            "`select` has the index %" PRId64 ", but the rows are 0 to %" PRId64,
                            row, row_count - 1);
    }
    return STK_OK;
}

stk_status stk_select_rows(const stk_tensor *select, int64_t row_count, stk_selection *selection)
{
    *selection = (stk_selection){.count = select ? 0 : row_count};
    if (!select)
        return STK_OK;
    STK_TRY((select->type == STK_BOOL ? select_by_mask : select_by_indices)(select, row_count,
                                                                            selection));
    return selection->count > 0 ? STK_OK : stk_fail(STK_ERROR_ARGUMENT, "`select` leaves no rows");
}

uint64_t stk_hash_selection(uint64_t hash, const stk_selection *selection)
{
    for (int64_t i = 0; selection->rows && i < selection->count; i++)
        hash = stk_hash_number(hash, selection->rows[i]);
    return hash;
}

/* Cells. */

static stk_status check_text(const stk_tensor *text)
{
    const size_t bytes = stk_tensor_bytes(text), valid = stk_utf8_span(text->data, bytes);

    return valid == bytes
               ? STK_OK
               : stk_fail(STK_ERROR_DATA, "the text is not UTF-8 from byte %zu on", valid);
}

static stk_status give_cell(stk_workspace *ws, int output, const stk_table_row *row,
                            const stk_arrow_cell *cell)
{
    const stk_tensor *view = &cell->tensor;
    const size_t bytes = stk_tensor_bytes(view);

    STK_TRY(stk_tensor_check(view));
    if (view->layout[0])
        STK_TRY(check_text(view));
    if (row->share && bytes >= LEAST_SHARED_BYTES && view->type != STK_BOOL &&
        (uintptr_t)view->data % stk_type_size(view->type) == 0)
        return row->share(ws, output, view, row->context);
    stk_output_like(ws, output, view);
    STK_TRY(stk_allocate_output(ws, output));
    stk_copy_arrow_cell(cell, stk_output(ws, output)->data);
    return STK_OK;
}

/* A row for each item of a list of strings, padded with zeros to the longest. */
static stk_status give_items(stk_workspace *ws, int output, const stk_table_row *row,
                             stk_tensor list)
{
    const stk_arrow_field *field = &row->columns[output].values;
    stk_arrow_cell item;

    for (int64_t i = 0; i < list.shape[0]; i++) {
        STK_TRY(stk_read_arrow_item(field, row->batch, row->row, i, &item));
        if (item.is_null)
            return stk_fail(STK_ERROR_DATA, "the list has a null in it");
        if (field->cells.is_text)
            STK_TRY(stk_error_prefix(check_text(&item.tensor), "item %" PRId64 ": ", i));
        list.shape[1] = STK_MAX(list.shape[1], item.tensor.shape[0]);
    }
    const stk_tensor *out = stk_output_like(ws, output, &list);
    STK_TRY(stk_allocate_output(ws, output));
    for (int64_t i = 0; i < list.shape[0] && list.shape[1] > 0; i++) {
        char *to = memset((char *)out->data + i * list.shape[1], 0, (size_t)list.shape[1]);
        STK_TRY(stk_read_arrow_item(field, row->batch, row->row, i, &item));
        stk_copy_arrow_cell(&item, to);
    }
    return STK_OK;
}

static stk_status read_content(stk_workspace *ws, int output, const stk_file *file)
{
    const stk_tensor *out = stk_shape_output(ws, output, STK_UINT8, 1, &file->size);

    STK_TRY(stk_allocate_output(ws, output));
    return stk_file_read(file, 0, out->data, file->size);
}

static stk_status give_file(stk_workspace *ws, int output, const stk_tensor *name)
{
    const size_t length = stk_tensor_bytes(name);
    char path[PATH_MAX] = "";
    stk_file file;

    if (length == 0 || length >= sizeof path || memchr(name->data, '\0', length))
        return stk_fail(STK_ERROR_DATA, "the bytes are null, and the path is not a valid one");
    memcpy(path, name->data, length);
    STK_TRY(stk_file_open(&file, stk_node_storage(ws), path));
    const stk_status status = read_content(ws, output, &file);
    stk_file_close(&file);
    return status;
}

static stk_status fail_null(const char *name, const stk_arrow_cell *cell)
{
    const char *dot = strrchr(name, '.');

    if (cell->tensor.ndim > 0)
        return stk_fail(STK_ERROR_DATA, "the list has a null in it");
    stk_fail(STK_ERROR_DATA, "the value is null");
    if (dot && strcmp(dot, ".bytes") == 0)
        stk_error_suffix(STK_ERROR_DATA,
                         "; if the row has only a path, name the column \"%.*s\", which then reads "
                         "that file",
                         (int)(dot - name), name);
    return STK_ERROR_DATA;
}

static stk_status give_column(stk_workspace *ws, int output, const stk_table_row *row,
                              const char *name)
{
    const stk_arrow_column *column = &row->columns[output];
    stk_arrow_cell cell;

    STK_TRY(stk_read_arrow_cell(&column->values, row->batch, row->row, &cell));
    if (!cell.is_null && column->values.item_step)
        return give_items(ws, output, row, cell.tensor);
    if (!cell.is_null)
        return give_cell(ws, output, row, &cell);
    if (column->paths.step_count > 0)
        STK_TRY(stk_read_arrow_cell(&column->paths, row->batch, row->row, &cell));
    return cell.is_null ? fail_null(name, &cell) : give_file(ws, output, &cell.tensor);
}

/* Sources. */

typedef struct {
    char text[SOURCE_BYTES];
    size_t row_end;
} source;

static void name_row(source *s, const stk_table_row *row)
{
    s->row_end =
        (size_t)sprintf(s->text, "%.*s%srow %" PRId64, PATH_MAX, row->file ? row->file : "",
                        row->file ? " at " : "", row->shown_row);
}

static const char *name_cell(source *s, const char *column)
{
    char *end = stpcpy(s->text + s->row_end, ", column \"");

    end = mempcpy(end, column, strnlen(column, (size_t)(s->text + sizeof s->text - end) - 2));
    strcpy(end, "\"");
    return s->text;
}

static stk_status blame(stk_workspace *ws, const char *cell, stk_status status)
{
    stk_keep_error(true);
    stk_set_source(ws, cell, 0);
    stk_keep_error(false);
    return status;
}

stk_status stk_give_row(stk_workspace *ws, const stk_table_row *row)
{
    const stk_strings *names = &((const stk_table_args *)stk_args(ws))->columns;
    source s;

    name_row(&s, row);
    STK_TRY(stk_set_source(ws, s.text, 0));
    for (int i = 0; i < names->count; i++) {
        const stk_status status = give_column(ws, i, row, names->at[i]);
        if (status != STK_OK)
            return blame(ws, name_cell(&s, names->at[i]), status);
    }
    for (int i = 0; i < names->count; i++)
        STK_TRY(stk_set_output_source(ws, i, name_cell(&s, names->at[i])));
    return STK_OK;
}
