/* Readers of the program's own data sets. They are two because only callbacks need to be serial. */
#include "base/alloc.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/limit.h"
#include "base/sized.h"
#include "tensor/tensor.h"

#include <inttypes.h>
#include <stdio.h>
#include <stoker/data_set.h>
#include <stoker/reader.h>

enum { MOST_OUTPUTS = 256 };

typedef struct {
    void *source;
    int64_t num_outputs;
    stk_strings layouts;
    stk_reader_args reader;
} indexed_args;

static const stk_param params[] = {
    STK_PARAM(POINTER, indexed_args, source, .required = true, .doc = "An stk_data_set."),
    STK_PARAM(INT, indexed_args, num_outputs, .value = 1, .min = 1, .max = MOST_OUTPUTS,
              .doc = "How many parts a sample has."),
    STK_PARAM(STRINGS, indexed_args, layouts, .optional = true,
              .doc = "A layout for each of the first outputs."),
    STK_READER_PARAMS(indexed_args, reader),
    {0},
};

static int count_outputs(const void *args)
{
    return (int)((const indexed_args *)args)->num_outputs;
}

static const stk_data_set *data_of(const stk_workspace *ws)
{
    return stk_state(ws);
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
    return STK_OK;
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
    const indexed_args *args = stk_args(ws);
    stk_data_set data = {0};

    STK_TRY(read_source(args, &data));
    for (int i = 0; i < args->layouts.count; i++)
        if (strcmp(args->layouts.at[i], STK_TEXT_LAYOUT) == 0)
            shape_like(ws, i, &(stk_tensor){.type = STK_UINT8, .ndim = 1, .shape = {STK_UNKNOWN}});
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

static void describe(const void *state, stk_reader_info *info)
{
    const stk_data_set *data = state;

    info->epoch_size = data->length;
    info->fingerprint = fingerprint_of(data);
}

static stk_status open_reader(stk_workspace *ws, void **state)
{
    stk_data_set *data = NULL;

    STK_TRY(STK_NEW(data, 1));
    *state = data;
    return read_source(stk_args(ws), data);
}

static void close_reader(void *state)
{
    stk_free(state);
}

static stk_status name_sample(stk_workspace *ws, int64_t index)
{
    char source[32];

    snprintf(source, sizeof source, "index %" PRId64, index);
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

static stk_status read_rows(stk_workspace *ws, int64_t index)
{
    const stk_data_set *data = data_of(ws);

    STK_TRY(name_sample(ws, index));
    for (int i = 0; i < data->output_count; i++)
        STK_TRY(give_row(ws, i, &data->arrays[i], index));
    return STK_OK;
}

static stk_status read_item(stk_workspace *ws, int64_t index)
{
    const stk_data_set *data = data_of(ws);

    STK_TRY(name_sample(ws, index));
    return data->read(data->context, index, ws);
}

static void enter(stk_workspace *ws)
{
    const stk_data_set *data = data_of(ws);

    *(int *)stk_job(ws) = data->enter ? data->enter(data->context) : 0;
}

static void leave(stk_workspace *ws)
{
    const stk_data_set *data = data_of(ws);

    if (data->leave)
        data->leave(data->context, *(int *)stk_job(ws));
}

const stk_op stk_op_readers_indexed = {
    .size = sizeof(stk_op),
    .name = "readers.indexed",
    .doc = "Reads the rows of arrays in place, epoch after epoch.",
    .count_outputs = count_outputs,
    .params = params,
    .args_size = sizeof(indexed_args),
    .traits = STK_READER_TRAITS & ~STK_OP_WAITS,
    .infer = infer_arrays,
    .open = open_reader,
    .close = close_reader,
    .describe_reader = describe,
    .read = read_rows,
};

const stk_op stk_op_readers_indexed_items = {
    .size = sizeof(stk_op),
    .name = "readers.indexed_items",
    .doc = "Asks a callback for samples by their indices, epoch after epoch.",
    .count_outputs = count_outputs,
    .params = params,
    .args_size = sizeof(indexed_args),
    .job_size = sizeof(int),
    .traits = (STK_READER_TRAITS & ~STK_OP_WAITS) | STK_OP_SERIAL | STK_OP_HIDDEN,
    .infer = infer_items,
    .open = open_reader,
    .close = close_reader,
    .describe_reader = describe,
    .read = read_item,
    .enter = enter,
    .leave = leave,
};
