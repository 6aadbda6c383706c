#include "ops/geometry/padding.h"

static stk_status describe(stk_workspace *ws, stk_padded_cut *job)
{
    const stk_padding_args *args = stk_args(ws);

    STK_TRY(stk_padding_begin(ws, job));
    for (const stk_padded_side *side = job->sides; side < job->sides + 2; side++)
        if (side->extent != STK_UNKNOWN && stk_is_known(ws, &args->padding))
            STK_TRY(stk_padding_choose(ws, job, side, 0, stk_padded_extent(side)));
    return STK_OK;
}

static stk_status infer(stk_workspace *ws)
{
    stk_padded_cut job;

    return describe(ws, &job);
}

static stk_status setup(stk_workspace *ws)
{
    return describe(ws, stk_job(ws));
}

const stk_op stk_op_pad_image = {
    .size = sizeof(stk_op),
    .name = "pad_image",
    .doc = "Adds margins around an image, or around each frame or slice, as torchvision's Pad "
           "does. An input with no layout is taken as HW, HWC, DHWC or FDHWC.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = stk_padding_params,
    .args_size = sizeof(stk_padding_args),
    .job_size = sizeof(stk_padded_cut),
    .traits = STK_CUT_TRAITS,
    .infer = infer,
    .setup = setup,
    .input_region = stk_padding_input_region,
    .run = stk_padding_run,
    .launch = stk_padding_run,
};
