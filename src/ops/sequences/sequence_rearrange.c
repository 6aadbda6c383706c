#include "ops/common/view.h"
#include "ops/sequences/frame_indices.h"
#include "tensor/tensor.h"

#include <stoker/gpu.h>

typedef struct {
    stk_ints new_order;
} rearrange_args;

static const stk_param params[] = {
    STK_PARAM(INTS, rearrange_args, new_order, .required = true, .per_sample = true, .min = 0,
              .max = INT32_MAX, .min_count = 1,
              .doc = "For each frame of the result, its index in the input. A frame may be taken "
                     "several times, or not at all."),
    {0},
};

static stk_status describe(stk_workspace *ws)
{
    const rearrange_args *args = stk_args(ws);
    stk_tensor *out = stk_output_like(ws, 0, stk_input(ws, 0));

    STK_TRY(stk_check_frame_indices(out, args->new_order, "new_order"));
    if (out->ndim != STK_UNKNOWN)
        out->shape[0] = stk_is_known(ws, &args->new_order) ? args->new_order.count : STK_UNKNOWN;
    return STK_OK;
}

/* The distance from each index to the next, or 0 if that varies. */
static int64_t common_step(stk_ints order)
{
    const int64_t step = order.count > 1 ? order.at[1] - order.at[0] : 1;

    for (int64_t i = 2; i < order.count; i++)
        if (order.at[i] - order.at[i - 1] != step)
            return 0;
    return step;
}

static stk_status copy_frames(stk_workspace *ws, stk_ints order)
{
    STK_TRY(stk_allocate_output(ws, 0));
    for (int64_t i = 0; i < order.count; i++) {
        stk_tensor to = *stk_output(ws, 0), from = *stk_input(ws, 0);

        stk_tensor_narrow(&to, 0, i, 1);
        stk_tensor_narrow(&from, 0, order.at[i], 1);
        STK_TRY(stk_copy(ws, &to, &from));
    }
    return STK_OK;
}

static stk_status run(stk_workspace *ws)
{
    const stk_ints order = ((const rearrange_args *)stk_args(ws))->new_order;
    const int64_t step = common_step(order);
    stk_tensor view = *stk_input(ws, 0);

    STK_TRY(describe(ws));
    if (step == 0)
        return copy_frames(ws, order);
    stk_tensor_narrow(&view, 0, order.at[0], order.count);
    view.strides[0] *= step;
    stk_view_output(ws, 0, 0, &view);
    return STK_OK;
}

const stk_op stk_op_sequence_rearrange = {
    .size = sizeof(stk_op),
    .name = "sequence_rearrange",
    .doc = "Makes a sequence of the input's frames in another order. They lie along the first "
           "axis, which must be F if there is a layout.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(rearrange_args),
    .traits = STK_VIEW_TRAITS,
    .infer = describe,
    .run = run,
    .launch = run,
    .only_picks = stk_picks_frames,
};
