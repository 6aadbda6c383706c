/* zeros, ones, full and their _like forms. */
#include "ops/common/describe.h"
#include "ops/common/fill.h"
#include "ops/common/on_device.h"
#include "ops/common/view.h"
#include "tensor/tensor.h"
#include "tensor/type.h"

#include <math.h>

typedef struct {
    stk_ints shape;
    stk_type dtype;
} full_args;

#define SHAPE_PARAM                                                                                \
    STK_PARAM(INTS, full_args, shape, .optional = true, .per_sample = true, .max = INFINITY,       \
              .max_count = STK_MAX_RANK, .doc = "Of the result, which is a scalar by default.")

static const stk_param number_params[] = {
    SHAPE_PARAM,
    STK_PARAM(TYPE, full_args, dtype, .value = STK_INT32, .doc = "Element type of the result."),
    {0},
};

static const stk_param number_like_params[] = {
    STK_PARAM(TYPE, full_args, dtype, .optional = true,
              .doc = "Element type of the result, if not the input's."),
    {0},
};

static const stk_param full_params[] = {SHAPE_PARAM, {0}};

static stk_status shape_by_argument(stk_workspace *ws, stk_type type)
{
    const full_args *args = stk_args(ws);
    const int ndim = stk_is_known(ws, &args->shape) ? (int)args->shape.count : STK_UNKNOWN;
    const stk_tensor *out = stk_shape_output(ws, 0, type, ndim, args->shape.at);

    return stk_tensor_is_known(out) ? stk_tensor_check(out) : STK_OK;
}

static void shape_by_input(stk_workspace *ws, stk_type dtype)
{
    const stk_tensor *in = stk_input(ws, 0);

    stk_shape_output(ws, 0, stk_type_or(dtype, in->type), in->ndim, in->shape);
}

static stk_status describe_number(stk_workspace *ws)
{
    return shape_by_argument(ws, ((const full_args *)stk_args(ws))->dtype);
}

static stk_status describe_number_like(stk_workspace *ws)
{
    shape_by_input(ws, ((const full_args *)stk_args(ws))->dtype);
    return STK_OK;
}

static stk_status run_zeros(stk_workspace *ws)
{
    return stk_fill(ws, stk_output(ws, 0), 0);
}

static stk_status run_ones(stk_workspace *ws)
{
    return stk_fill(ws, stk_output(ws, 0), 1);
}

static const stk_tensor *fill_value(const stk_workspace *ws)
{
    return stk_input(ws, stk_input_count(ws) - 1);
}

static stk_status check_broadcast(const stk_tensor *value, const stk_tensor *out)
{
    for (int axis = 0; out->ndim != STK_UNKNOWN && axis < value->ndim; axis++) {
        const int out_axis = axis + out->ndim - value->ndim;
        const int64_t have = value->shape[axis], need = out_axis < 0 ? 1 : out->shape[out_axis];

        if (have != 1 && !stk_may_equal(have, need))
            return stk_fail(STK_ERROR_DATA, "the fill value, %s, does not broadcast to %s",
                            stk_describe(value).text, stk_describe(out).text);
    }
    return STK_OK;
}

static stk_status describe_full(stk_workspace *ws)
{
    STK_TRY(shape_by_argument(ws, fill_value(ws)->type));
    return check_broadcast(fill_value(ws), stk_output(ws, 0));
}

static stk_status describe_full_like(stk_workspace *ws)
{
    shape_by_input(ws, STK_NO_TYPE);
    return check_broadcast(fill_value(ws), stk_output(ws, 0));
}

static stk_status run_full(stk_workspace *ws)
{
    const stk_tensor *out = stk_output(ws, 0);
    stk_tensor value = *fill_value(ws);

    STK_TRY(stk_require_type(ws, &value, out->type));
    const stk_tensor repeated = stk_broadcast_view(&value, out);
    return stk_copy(ws, out, &repeated);
}

#define NUMBER_OP                                                                                  \
    .size = sizeof(stk_op), .outputs = 1, .params = number_params, .args_size = sizeof(full_args), \
    .infer = describe_number, .setup = describe_number

#define NUMBER_LIKE_OP                                                                             \
    .size = sizeof(stk_op), .min_inputs = 1, .max_inputs = 1, .outputs = 1,                        \
    .params = number_like_params, .args_size = sizeof(full_args), .traits = STK_OP_STRIDED,        \
    .infer = describe_number_like, .setup = describe_number_like

const stk_op stk_op_zeros = {
    NUMBER_OP,        .name = "zeros",     .doc = "Gives a tensor of zeros.",
    .run = run_zeros, .launch = run_zeros,
};

const stk_op stk_op_ones = {
    NUMBER_OP,       .name = "ones",     .doc = "Gives a tensor of ones.",
    .run = run_ones, .launch = run_ones,
};

const stk_op stk_op_zeros_like = {
    NUMBER_LIKE_OP,
    .name = "zeros_like",
    .doc = "Gives zeros in the input's shape, with no layout.",
    .run = run_zeros,
    .launch = run_zeros,
};

const stk_op stk_op_ones_like = {
    NUMBER_LIKE_OP,  .name = "ones_like", .doc = "Gives ones in the input's shape, with no layout.",
    .run = run_ones, .launch = run_ones,
};

const stk_op stk_op_full = {
    .size = sizeof(stk_op),
    .name = "full",
    .doc = "Broadcasts the input to a shape, by NumPy's rules.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = full_params,
    .args_size = sizeof(full_args),
    .infer = describe_full,
    .setup = describe_full,
    .run = run_full,
    .launch = run_full,
};

const stk_op stk_op_full_like = {
    .size = sizeof(stk_op),
    .name = "full_like",
    .doc = "Broadcasts the second input to the shape of the first, and converts it to that one's "
           "type as `cast` does. The result has no layout.",
    .min_inputs = 2,
    .max_inputs = 2,
    .outputs = 1,
    .infer = describe_full_like,
    .setup = describe_full_like,
    .run = run_full,
    .launch = run_full,
};
