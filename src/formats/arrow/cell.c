/* Follows a field's steps from a row to its values. */
#include "formats/arrow/column.h"

#include <inttypes.h>
#include <string.h>

enum { VIEW_BYTES = 16, LONGEST_INLINE_VIEW = 12 };

/* The elements that belong to the row. `begin` includes the array's offset. */
typedef struct {
    const struct ArrowArray *array;
    int64_t begin, count;
} span;

static bool bit_at(const void *bits, int64_t at)
{
    return ((const uint8_t *)bits)[at / 8] >> at % 8 & 1;
}

/* Buffers need not be aligned. */
static int64_t offset_at(const void *offsets, int size, int64_t at)
{
    const char *from = (const char *)offsets + at * size;
    int32_t narrow = 0;
    int64_t wide = 0;

    if (size == sizeof narrow)
        memcpy(&narrow, from, sizeof narrow);
    else
        memcpy(&wide, from, sizeof wide);
    return wide + narrow;
}

/* Negative indices are invalid, so all may be read as unsigned. */
static int64_t index_at(const void *indices, stk_type type, int64_t at)
{
    const size_t size = stk_type_size(type);
    int64_t index = 0;

    memcpy(&index, (const char *)indices + (size_t)at * size, size); /* little-endian */
    return index;
}

static bool has_null(const span *s)
{
    const void *validity = s->array->null_count != 0 ? s->array->buffers[0] : NULL;

    for (int64_t i = 0; validity && i < s->count; i++)
        if (!bit_at(validity, s->begin + i))
            return true;
    return false;
}

static stk_status fail_invalid(void)
{
    return stk_fail(STK_ERROR_DATA, "the table is damaged: an offset or an index is out of range");
}

static stk_status move_to(span *s, const struct ArrowArray *array, int64_t begin, int64_t count)
{
    if (begin < 0 || count < 0 || begin > array->length - count)
        return fail_invalid();
    *s = (span){array, array->offset + begin, count};
    return STK_OK;
}

/* Lists. Each adds an axis. */

static stk_status enter_lists(span *s, int size, int64_t *extent)
{
    const void *offsets = s->array->buffers[1];
    const int64_t first = s->count > 0 ? offset_at(offsets, size, s->begin) : 0;
    int64_t end = first;

    *extent = 0;
    for (int64_t i = 0; i < s->count; i++) {
        const int64_t next = offset_at(offsets, size, s->begin + i + 1);
        if (i > 0 && next - end != *extent)
            return stk_fail(STK_ERROR_DATA,
                            "its lists have %" PRId64 " and %" PRId64
                            " items, so they do not make a tensor",
                            *extent, next - end);
        *extent = next - end;
        end = next;
    }
    return move_to(s, s->array->children[0], first, end - first);
}

static stk_status enter_list_view(span *s, int size, int64_t *extent)
{
    const void **buffers = s->array->buffers;

    *extent = offset_at(buffers[2], size, s->begin);
    return move_to(s, s->array->children[0], offset_at(buffers[1], size, s->begin), *extent);
}

static stk_status pick_item(span *s, int64_t item)
{
    if (item >= s->count)
        return stk_fail(STK_ERROR_DATA, "there is no item %" PRId64 " in a list of %" PRId64, item,
                        s->count);
    *s = (span){s->array, s->begin + item, 1};
    return STK_OK;
}

/* Values. */

static stk_status find_bytes(const span *s, int size, stk_tensor *tensor)
{
    const void **buffers = s->array->buffers;
    const int64_t begin = offset_at(buffers[1], size, s->begin);
    const int64_t end = offset_at(buffers[1], size, s->begin + 1);
    const int64_t last = offset_at(buffers[1], size, s->array->offset + s->array->length);

    if (begin < 0 || end < begin || end > last)
        return fail_invalid();
    tensor->shape[tensor->ndim++] = end - begin;
    tensor->data = end > begin ? (char *)buffers[2] + begin : NULL;
    return STK_OK;
}

/* A view has four numbers: the length, the first bytes, a buffer and an offset in it. A short value
 * takes the place of the last three. The array's last buffer has the sizes of those with data. */
static stk_status find_viewed_bytes(const span *s, stk_tensor *tensor)
{
    const void **buffers = s->array->buffers;
    char *view = (char *)buffers[1] + s->begin * VIEW_BYTES;
    const int64_t length = offset_at(view, 4, 0), buffer = offset_at(view, 4, 2);
    const int64_t offset = offset_at(view, 4, 3), last = s->array->n_buffers - 1;

    tensor->shape[tensor->ndim++] = length;
    tensor->data = view + sizeof(int32_t);
    if (length <= LONGEST_INLINE_VIEW)
        return length < 0 ? fail_invalid() : STK_OK;
    if (buffer < 0 || buffer + 2 >= last || offset < 0 ||
        offset + length > offset_at(buffers[last], 8, buffer))
        return fail_invalid();
    tensor->data = (char *)buffers[buffer + 2] + offset;
    return STK_OK;
}

static void find_fixed(const span *s, int64_t size, stk_tensor *tensor)
{
    if (s->count > 0 && s->array->buffers[1])
        tensor->data = (char *)s->array->buffers[1] + s->begin * size;
}

static stk_status take_step(stk_arrow_step step, span *s, stk_arrow_cell *cell)
{
    const struct ArrowArray *array = s->array;
    stk_tensor *tensor = &cell->tensor;

    switch (step.kind) {
    case STK_ARROW_FIELD:
        return move_to(s, array->children[step.value], s->begin, s->count);
    case STK_ARROW_LIST:
        return enter_lists(s, step.value, &tensor->shape[tensor->ndim++]);
    case STK_ARROW_LIST_VIEW:
        return enter_list_view(s, step.value, &tensor->shape[tensor->ndim++]);
    case STK_ARROW_FIXED_LIST:
        tensor->shape[tensor->ndim++] = step.value;
        return move_to(s, array->children[0], s->begin * step.value, s->count * step.value);
    case STK_ARROW_DICTIONARY:
        return move_to(s, array->dictionary, index_at(array->buffers[1], step.value, s->begin), 1);
    case STK_ARROW_ITEM:
        tensor->shape[--tensor->ndim] = 0;
        return pick_item(s, step.value);
    case STK_ARROW_NUMBERS:
        cell->first_bit = s->begin;
        find_fixed(s, tensor->type == STK_BOOL ? 0 : (int64_t)stk_type_size(tensor->type), tensor);
        return STK_OK;
    case STK_ARROW_BYTES:
        return find_bytes(s, step.value, tensor);
    case STK_ARROW_BYTES_VIEW:
        return find_viewed_bytes(s, tensor);
    case STK_ARROW_FIXED_BYTES:
        tensor->shape[tensor->ndim++] = step.value;
        find_fixed(s, step.value, tensor);
        return STK_OK;
    case STK_ARROW_NULLS:
        break;
    }
    return STK_OK;
}

/* The other items of a list do not matter to the one that is picked. */
static bool meets_null(stk_arrow_step step, const span *s)
{
    return step.kind == STK_ARROW_NULLS ? s->count > 0 : step.kind != STK_ARROW_ITEM && has_null(s);
}

static stk_status take_steps(const stk_arrow_step *step, const stk_arrow_step *end, span *s,
                             stk_arrow_cell *cell)
{
    for (; step < end && !cell->is_null; step++) {
        cell->is_null = meets_null(*step, s);
        if (!cell->is_null)
            STK_TRY(take_step(*step, s, cell));
    }
    return STK_OK;
}

static stk_status enter_row(const stk_arrow_field *field, const struct ArrowArray *batch,
                            int64_t row, span *s, stk_arrow_cell *cell)
{
    const int steps = field->item_step ? field->item_step : field->step_count;

    *cell = (stk_arrow_cell){.tensor.type = field->cells.type};
    STK_TRY(move_to(s, batch, row, 1));
    return take_steps(field->steps, field->steps + steps, s, cell);
}

stk_status stk_read_arrow_cell(const stk_arrow_field *field, const struct ArrowArray *batch,
                               int64_t row, stk_arrow_cell *cell)
{
    span s = {.array = batch};

    STK_TRY(enter_row(field, batch, row, &s, cell));
    if (cell->is_null)
        return STK_OK;
    cell->tensor.ndim = field->cells.ndim; /* An empty list of nulls may stand for nested ones. */
    stk_tensor_set_dense_strides(&cell->tensor);
    stk_tensor_set_layout(&cell->tensor, stk_cell_layout(&field->cells));
    return STK_OK;
}

stk_status stk_read_arrow_item(const stk_arrow_field *field, const struct ArrowArray *batch,
                               int64_t row, int64_t item, stk_arrow_cell *cell)
{
    span s = {.array = batch};

    STK_TRY(enter_row(field, batch, row, &s, cell));
    STK_TRY(take_step((stk_arrow_step){STK_ARROW_ITEM, (int32_t)item}, &s, cell));
    return take_steps(field->steps + field->item_step, field->steps + field->step_count, &s, cell);
}

void stk_copy_arrow_cell(const stk_arrow_cell *cell, void *to)
{
    const size_t bytes = stk_tensor_bytes(&cell->tensor);

    if (cell->tensor.type == STK_BOOL)
        for (size_t i = 0; i < bytes; i++)
            ((bool *)to)[i] = bit_at(cell->tensor.data, cell->first_bit + (int64_t)i);
    else if (bytes > 0)
        memcpy(to, cell->tensor.data, bytes);
}
