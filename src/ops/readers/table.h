/* What the readers of Arrow tables and of Parquet files share. */
#ifndef STK_OPS_READERS_TABLE_H
#define STK_OPS_READERS_TABLE_H

#include "formats/arrow/column.h"

#include <stoker/reader.h>

enum { STK_MAX_COLUMNS = 256 };

/* A reader's arguments start with this. */
typedef struct stk_table_args {
    stk_strings columns;
    const stk_tensor *select;
} stk_table_args;

extern const stk_param stk_table_params[];
int stk_table_count_outputs(const void *args);
stk_status stk_check_table_args(const stk_table_args *args);

/* Refuses a column that can hold nothing but nulls. */
stk_status stk_check_column_type(const char *name, const stk_cell_type *type);
void stk_describe_column(stk_workspace *ws, int output, const stk_cell_type *type);

/* The row of each sample. */
typedef struct stk_selection {
    int64_t *rows; /* for stk_free(); NULL if each is its index */
    int64_t count;
} stk_selection;

stk_status stk_select_rows(const stk_tensor *select, int64_t row_count, stk_selection *selection);
uint64_t stk_hash_selection(uint64_t hash, const stk_selection *selection);

static inline int64_t stk_selected_row(const stk_selection *selection, int64_t index)
{
    return selection->rows ? selection->rows[index] : index;
}

typedef struct stk_table_row {
    const stk_arrow_column *columns;
    const struct ArrowArray *batch;
    int64_t row; /* in that */

    const char *file; /* or NULL */
    int64_t shown_row;

    /* Makes an output a view of the batch. Without it, cells are copied. */
    stk_status (*share)(stk_workspace *ws, int output, const stk_tensor *view, void *context);
    void *context;
} stk_table_row;

/* For `read`: makes all outputs, and names each one's file, row and column. */
stk_status stk_give_row(stk_workspace *ws, const stk_table_row *row);

#endif
