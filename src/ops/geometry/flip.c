#include "ops/common/image_layout.h"
#include "ops/geometry/cut.h"

typedef struct {
    int64_t horizontal, vertical, depthwise;
} flip_args;

static const stk_param params[] = {
    STK_PARAM(INT, flip_args, horizontal, .value = 1, .per_sample = true,
              .doc = "If not 0, swaps left and right. It is on unless it is set to 0."),
    STK_PARAM(INT, flip_args, vertical, .per_sample = true,
              .doc = "If not 0, swaps top and bottom."),
    STK_PARAM(INT, flip_args, depthwise, .per_sample = true,
              .doc = "If not 0, swaps the front and back of a volume."),
    {0},
};

static stk_status describe(stk_workspace *ws)
{
    stk_tensor image;

    STK_TRY(stk_as_image_or_sequence(stk_input(ws, 0), &image));
    stk_output_like(ws, 0, &image);
    return STK_OK;
}

static stk_status setup(stk_workspace *ws)
{
    const flip_args *args = stk_args(ws);
    const stk_tensor *out = stk_output(ws, 0);
    stk_cut *cut = stk_job(ws);

    STK_TRY(describe(ws));
    stk_window_whole(out, &cut->window);
    cut->ndim = out->ndim;
    cut->reversed = 0;
    for (int axis = 0; axis < out->ndim; axis++) {
        const char letter = out->layout[axis];

        if ((letter == 'W' && args->horizontal) || (letter == 'H' && args->vertical) ||
            (letter == 'D' && args->depthwise))
            cut->reversed |= 1u << axis;
    }
    return STK_OK;
}

static stk_status run(stk_workspace *ws)
{
    return stk_cut_run(ws, NULL);
}

const stk_op stk_op_flip = {
    .size = sizeof(stk_op),
    .name = "flip",
    .doc = "Mirrors an image, a volume or each frame of a sequence. An input with no layout is "
           "taken as HW, HWC, FHWC or FDHWC.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(flip_args),
    .job_size = sizeof(stk_cut),
    .traits = STK_CUT_TRAITS,
    .infer = describe,
    .setup = setup,
    .input_region = stk_cut_input_region,
    .run = run,
    .launch = run,
};
