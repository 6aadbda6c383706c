/* A column of record batches in Arrow's C data interface, and its cells as tensors. */
#ifndef STK_FORMATS_ARROW_COLUMN_H
#define STK_FORMATS_ARROW_COLUMN_H

#include <stoker/table.h>

enum { STK_MAX_ARROW_STEPS = 24 };

typedef struct stk_arrow_step {
    enum {
        /* Each of these leads to another array. What `value` holds is on the right. */
        STK_ARROW_FIELD,      /* the child's number */
        STK_ARROW_LIST,       /* the size of an offset */
        STK_ARROW_LIST_VIEW,  /* likewise */
        STK_ARROW_FIXED_LIST, /* the length */
        STK_ARROW_DICTIONARY, /* the stk_type of an index */
        STK_ARROW_ITEM,       /* after a list: the place of the one item that is wanted */
        /* One of these is the last. */
        STK_ARROW_NUMBERS,
        STK_ARROW_BYTES, /* the size of an offset */
        STK_ARROW_BYTES_VIEW,
        STK_ARROW_FIXED_BYTES, /* the length */
        STK_ARROW_NULLS,
    } kind;
    int32_t value;
} stk_arrow_step;

typedef struct stk_cell_type {
    stk_type type; /* STK_NO_TYPE if the column can hold only nulls and empty lists */
    int ndim;
    bool is_text;
    char unit[4]; /* of a date or a time: the start of its format */
} stk_cell_type;

static inline const char *stk_cell_layout(const stk_cell_type *cells)
{
    return !cells->is_text ? "" : cells->ndim > 1 ? STK_TEXTS_LAYOUT : STK_TEXT_LAYOUT;
}

/* The way from a batch to the values. It does not point into the schema. */
typedef struct stk_arrow_field {
    stk_cell_type cells;
    int step_count;
    int item_step; /* In a list of strings, the first step that is taken for each; otherwise 0. */
    stk_arrow_step steps[STK_MAX_ARROW_STEPS];
} stk_arrow_field;

typedef struct stk_arrow_column {
    stk_arrow_field values;
    /* A struct of `bytes` and `path` stands for a file, whose bytes are the values unless they are
     * null. In any other column, this has no steps. */
    stk_arrow_field paths;
} stk_arrow_column;

/* Dots in the name lead into structs, and to numbered items of lists. */
stk_status stk_find_arrow_column(const struct ArrowSchema *schema, const char *name,
                                 stk_arrow_column *column);

/* Fails if they differ. A column of nulls agrees with any, and `known` takes the other's type. */
stk_status stk_merge_cell_types(stk_cell_type *known, const stk_cell_type *other);

typedef struct stk_arrow_cell {
    bool is_null;
    stk_tensor tensor; /* dense, but perhaps not aligned */
    int64_t first_bit; /* Bools are packed, and start here. */
} stk_arrow_cell;

/* Of a field that has an `item_step`, this gives only the length of the list. */
stk_status stk_read_arrow_cell(const stk_arrow_field *field, const struct ArrowArray *batch,
                               int64_t row, stk_arrow_cell *cell);
stk_status stk_read_arrow_item(const stk_arrow_field *field, const struct ArrowArray *batch,
                               int64_t row, int64_t item, stk_arrow_cell *cell);
/* Fills dense memory with the elements. */
void stk_copy_arrow_cell(const stk_arrow_cell *cell, void *to);

#endif
