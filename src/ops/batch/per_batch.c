#include "ops/common/describe.h"

#include <stoker/gpu.h>

static stk_status run_batch(stk_workspace *ws)
{
    for (int i = 0; i < stk_sample_count(ws); i++) {
        STK_TRY(stk_select_sample(ws, i));
        const stk_tensor *first = stk_sample_input(ws, 0, 0);
        stk_output_like(ws, 0, first);
        STK_TRY(stk_allocate_output(ws, 0));
        STK_TRY(stk_copy(ws, stk_output(ws, 0), first));
    }
    return STK_OK;
}

const stk_op stk_op_per_batch = {
    .size = sizeof(stk_op),
    .name = "per_batch",
    .doc = "Gives each sample the value of the first in its batch, so that a random draw holds "
           "for all of them: as a condition, it sends the whole batch down one branch. In a "
           "branch, the batch is the samples that take it.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .traits = STK_OP_STRIDED,
    .infer = stk_describe_like_input,
    .run_batch = run_batch,
    .launch_batch = run_batch,
};
