#include "kernels/convert/convert.h"

#include <stoker/op.h>

typedef struct {
    stk_type dtype;
} shapes_args;

static const stk_param params[] = {
    STK_PARAM(TYPE, shapes_args, dtype, .old_name = "type", .value = STK_INT64,
              .doc = "Element type of the result."),
    {0},
};

static stk_status describe(stk_workspace *ws)
{
    const shapes_args *args = stk_args(ws);

    stk_shape_output(ws, 0, args->dtype, 1, &(int64_t){stk_input(ws, 0)->ndim});
    return STK_OK;
}

static stk_status run(stk_workspace *ws)
{
    const stk_tensor *in = stk_input(ws, 0), *out = stk_output(ws, 0);

    stk_convert(out->data, out->type, in->shape, STK_INT64, in->ndim);
    return STK_OK;
}

const stk_op stk_op_shapes = {
    .size = sizeof(stk_op),
    .name = "shapes",
    .doc = "Gives the extents of each sample as a vector, as a node's shape() does.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(shapes_args),
    .traits = STK_OP_STRIDED | STK_OP_SHAPES_ONLY,
    .infer = describe,
    .setup = describe,
    .run = run,
};
