#include "ops/common/describe.h"

#include <stoker/gpu.h>

static stk_status run(stk_workspace *ws)
{
    return stk_copy(ws, stk_output(ws, 0), stk_input(ws, 0));
}

const stk_op stk_op_copy = {
    .size = sizeof(stk_op),
    .name = "copy",
    .doc = "Copies the input.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .traits = STK_OP_STRIDED | STK_OP_SEES_TEXT,
    .infer = stk_describe_like_input,
    .setup = stk_describe_like_input,
    .run = run,
    .launch = run,
};
