#include "ops/common/describe.h"

#include <stoker/gpu.h>

#include <inttypes.h>
#include <math.h>

typedef struct {
    stk_ints indices;
} permute_args;

static const stk_param params[] = {
    STK_PARAM(INTS, permute_args, indices, .required = true, .per_sample = true, .max = INFINITY,
              .min_count = 1,
              .doc = "A list with an index for each sample, or a node that gives each its own. "
                     "They may repeat."),
    {0},
};

static stk_status find_index(const stk_workspace *ws, int sample, int *found)
{
    const permute_args *args = stk_args(ws);
    const int count = stk_sample_count(ws);
    const bool varies = stk_varies(ws, &args->indices);

    if (varies && args->indices.count != 1)
        return stk_fail(STK_ERROR_DATA,
                        "'indices' must give each sample one index, but sample %d got %" PRId64,
                        sample, args->indices.count);
    if (!varies && args->indices.count != count)
        return stk_fail(STK_ERROR_DATA,
                        "'indices' needs a value for each of the %d samples; got %" PRId64, count,
                        args->indices.count);
    const int64_t index = args->indices.at[varies ? 0 : sample];
    if (index >= count)
        return stk_fail(STK_ERROR_INDEX, "there is no sample %" PRId64 " in a batch of %d", index,
                        count);
    *found = (int)index;
    return STK_OK;
}

static stk_status run_batch(stk_workspace *ws)
{
    for (int i = 0; i < stk_sample_count(ws); i++) {
        int index = 0;
        STK_TRY(stk_select_sample(ws, i));
        STK_TRY(find_index(ws, i, &index));
        const stk_tensor *chosen = stk_sample_input(ws, 0, index);
        stk_output_like(ws, 0, chosen);
        STK_TRY(stk_allocate_output(ws, 0));
        STK_TRY(stk_copy(ws, stk_output(ws, 0), chosen));
    }
    return STK_OK;
}

const stk_op stk_op_permute_batch = {
    .size = sizeof(stk_op),
    .name = "permute_batch",
    .doc = "Rearranges a batch: sample i of the result is sample indices[i] of the input.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(permute_args),
    .traits = STK_OP_STRIDED | STK_OP_SEES_TEXT,
    .infer = stk_describe_like_input,
    .run_batch = run_batch,
    .launch_batch = run_batch,
};
