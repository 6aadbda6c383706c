#include "ops/common/on_device.h"

typedef struct {
    stk_type dtype;
} cast_args;

static const stk_param params[] = {
    STK_PARAM(TYPE, cast_args, dtype, .required = true, .doc = "Element type of the result."),
    {0},
};

static stk_status describe(stk_workspace *ws)
{
    const cast_args *args = stk_args(ws);

    stk_output_like(ws, 0, stk_input(ws, 0))->type = args->dtype;
    return STK_OK;
}

static stk_status describe_like(stk_workspace *ws)
{
    stk_output_like(ws, 0, stk_input(ws, 0))->type = stk_input(ws, 1)->type;
    return STK_OK;
}

static stk_status run(stk_workspace *ws)
{
    return stk_cast(ws, stk_output(ws, 0), stk_input(ws, 0));
}

const stk_op stk_op_cast = {
    .size = sizeof(stk_op),
    .name = "cast",
    .doc = "Converts to another element type. Conversion to integers rounds halves away from zero "
           "and saturates; the range is never rescaled.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(cast_args),
    .infer = describe,
    .setup = describe,
    .run = run,
    .launch = run,
};

const stk_op stk_op_cast_like = {
    .size = sizeof(stk_op),
    .name = "cast_like",
    .doc = "Converts the first input to the element type of the second, as `cast` does.",
    .min_inputs = 2,
    .max_inputs = 2,
    .outputs = 1,
    .infer = describe_like,
    .setup = describe_like,
    .run = run,
    .launch = run,
};
