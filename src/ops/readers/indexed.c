/* Readers of the program's own data sets. They are two because only callbacks need to be serial. */
#include "base/alloc.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/limit.h"
#include "base/sized.h"
#include "ops/readers/reader.h"
#include "tensor/tensor.h"

#include <inttypes.h>
#include <stdio.h>
#include <stoker/data_set.h>

enum { MOST_OUTPUTS = 256 };

typedef struct {
    void *source;
    int64_t num_outputs;
    stk_strings layouts;
    stk_order_args order;
} indexed_args;

typedef struct {
    stk_reader base;
    stk_data_set data; /* of the present size */
} indexed_reader;

static const stk_param params[] = {
    STK_PARAM(POINTER, indexed_args, source, .required = true, .doc = "An stk_data_set."),
    STK_PARAM(INT, indexed_args, num_outputs, .value = 1, .min = 1, .max = MOST_OUTPUTS,
              .doc = "How many parts a sample has."),
    STK_PARAM(STRINGS, indexed_args, layouts, .optional = true,
              .doc = "A layout for each of the first outputs."),
    STK_GROUP(indexed_args, order, stk_order_params),
    {0},
};

static int count_outputs(const void *args)
{
    return (int)((const indexed_args *)args)->num_outputs;
}

static const stk_data_set *data_of(const stk_workspace *ws)
{
    return &((const indexed_reader *)stk_state(ws))->data;
}

static stk_tensor *shape_like(stk_workspace *ws, int index, const stk_tensor *item)
{
    const indexed_args *args = stk_args(ws);
    stk_tensor *output = stk_shape_output(ws, index, item->type, item->ndim, item->shape);

    if (index < args->layouts.count)
        stk_tensor_set_layout(output, args->layouts.at[index]);
    return output;
}

static stk_status read_source(const indexed_args *args, stk_data_set *data)
{
    if (!args->source)
        return stk_fail(STK_ERROR_ARGUMENT, "`source` must be an stk_data_set");
    STK_TRY(STK_CHECK_SIZE(stk_data_set, args->source));
    stk_widen(data, sizeof *data, args->source);
    if (data->length < 1)
        return stk_fail(STK_ERROR_ARGUMENT, "`source` has no samples");
    if (data->output_count != args->num_outputs)
        return stk_fail(STK_ERROR_ARGUMENT, "`num_outputs` is %" PRId64 ", but `source` has %d",
                        args->num_outputs, data->output_count);
    if (args->layouts.count > args->num_outputs)
        return stk_fail(STK_ERROR_ARGUMENT, "there are more `layouts` than outputs");
    for (int64_t i = 0; i < args->layouts.count; i++)
        STK_TRY(
            stk_error_prefix(stk_check_limit(STK_LIMIT_RANK, (int64_t)strlen(args->layouts.at[i])),
                             "the layout '%s': ", args->layouts.at[i]));
    return stk_order_check(&args->order);
}

static stk_status infer_arrays(stk_workspace *ws)
{
    stk_data_set data = {0};

    STK_TRY(read_source(stk_args(ws), &data));
    if (!data.arrays)
        return stk_fail(STK_ERROR_ARGUMENT, "`source` has no arrays");
    for (int i = 0; i < data.output_count; i++)
        STK_TRY(stk_error_prefix(stk_tensor_check(shape_like(ws, i, &data.arrays[i].first)),
                                 "output %d: ", i));
    return STK_OK;
}

static stk_status infer_items(stk_workspace *ws)
{
    stk_data_set data = {0};

    STK_TRY(read_source(stk_args(ws), &data));
    return data.read ? STK_OK : stk_fail(STK_ERROR_ARGUMENT, "`source` has no callback");
}

static uint64_t fingerprint_of(const stk_data_set *data)
{
    uint64_t hash = stk_hash_number(STK_EMPTY_HASH, data->length);

    for (int i = 0; data->arrays && i < data->output_count; i++) {
        const stk_tensor *row = &data->arrays[i].first;
        hash = stk_hash_number(stk_hash_number(hash, row->type), row->ndim);
        for (int axis = 0; axis < row->ndim; axis++)
            hash = stk_hash_number(hash, row->shape[axis]);
    }
    return hash;
}

static stk_status open_reader(stk_workspace *ws, void **state)
{
    const indexed_args *args = stk_args(ws);
    indexed_reader *reader;

    STK_TRY(STK_NEW(reader, 1));
    *state = reader;
    STK_TRY(read_source(args, &reader->data));
    reader->base.fingerprint = fingerprint_of(&reader->data);
    return stk_order_init(&reader->base.order, &args->order, reader->data.length);
}

static void close_reader(void *state)
{
    stk_free(state);
}

static stk_status choose_sample(stk_workspace *ws, int64_t *index)
{
    char source[32];

    *index = stk_reader_index(ws);
    snprintf(source, sizeof source, "index %" PRId64, *index);
    return stk_set_source(ws, source, 0);
}

stk_status stk_give_item(stk_workspace *ws, int output, const stk_tensor *item)
{
    if (output < 0 || output >= stk_output_count(ws))
        return stk_fail(STK_ERROR_INDEX, "there is no output %d", output);
    shape_like(ws, output, item);
    STK_TRY(stk_allocate_output(ws, output));
    stk_tensor_copy(stk_output(ws, output), item);
    return STK_OK;
}

static bool is_aligned(const stk_tensor *tensor)
{
    uint64_t bits = (uintptr_t)tensor->data;

    for (int axis = 0; axis < tensor->ndim; axis++)
        bits |= (uint64_t)tensor->strides[axis];
    return (bits & (stk_type_size(tensor->type) - 1)) == 0;
}

static stk_status give_row(stk_workspace *ws, int output, const stk_rows *rows, int64_t index)
{
    stk_tensor row = *shape_like(ws, output, &rows->first);

    row.data = (char *)rows->first.data + index * rows->stride;
    memcpy(row.strides, rows->first.strides, sizeof row.strides);
    if (!is_aligned(&row)) /* such as a field of packed records */
        return stk_give_item(ws, output, &row);
    stk_view_output(ws, output, STK_OUTLIVES_SAMPLES, &row);
    return STK_OK;
}

static stk_status read_rows(stk_workspace *ws)
{
    const stk_data_set *data = data_of(ws);
    int64_t index = 0;

    STK_TRY(choose_sample(ws, &index));
    for (int i = 0; i < data->output_count; i++)
        STK_TRY(give_row(ws, i, &data->arrays[i], index));
    return STK_OK;
}

static stk_status read_each_item(stk_workspace *ws, const stk_data_set *data)
{
    for (int sample = 0; sample < stk_sample_count(ws); sample++) {
        int64_t index = 0;
        STK_TRY(stk_select_sample(ws, sample));
        STK_TRY(choose_sample(ws, &index));
        STK_TRY(data->read(data->context, index, ws));
    }
    return STK_OK;
}

static stk_status read_items(stk_workspace *ws)
{
    const stk_data_set *data = data_of(ws);
    const int entered = data->enter ? data->enter(data->context) : 0;
    const stk_status status = read_each_item(ws, data);

    if (data->leave)
        data->leave(data->context, entered);
    return status;
}

const stk_op stk_op_readers_indexed = {
    .size = sizeof(stk_op),
    .name = "readers.indexed",
    .doc = "Reads the rows of arrays in place, epoch after epoch.",
    .count_outputs = count_outputs,
    .params = params,
    .args_size = sizeof(indexed_args),
    .traits = STK_OP_LOADS | STK_OP_IMPURE | STK_OP_RANDOM | STK_OP_OWN_MEMORY,
    .infer = infer_arrays,
    .open = open_reader,
    .close = close_reader,
    .describe_reader = stk_reader_describe,
    .run = read_rows,
};

const stk_op stk_op_readers_indexed_items = {
    .size = sizeof(stk_op),
    .name = "readers.indexed_items",
    .doc = "Asks a callback for samples by their indices, epoch after epoch.",
    .count_outputs = count_outputs,
    .params = params,
    .args_size = sizeof(indexed_args),
    .traits = STK_OP_LOADS | STK_OP_IMPURE | STK_OP_RANDOM | STK_OP_SERIAL | STK_OP_HIDDEN,
    .infer = infer_items,
    .open = open_reader,
    .close = close_reader,
    .describe_reader = stk_reader_describe,
    .run_batch = read_items,
};
