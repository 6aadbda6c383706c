#include "ops/common/image_layout.h"
#include "ops/geometry/crop_window.h"
#include "ops/geometry/cut.h"

typedef struct {
    stk_crop_args window;
    stk_cut_args result;
} crop_args;

static const stk_param params[] = {
    STK_GROUP(crop_args, window, stk_crop_params),
    STK_GROUP(crop_args, result, stk_cut_params),
    {0},
};

static stk_status infer(stk_workspace *ws)
{
    const crop_args *args = stk_args(ws);
    stk_tensor image;
    stk_cut cut;

    STK_TRY(stk_as_image(stk_input(ws, 0), &image));
    STK_TRY(stk_crop_infer(ws, &args->window, &image, &cut.window));
    return stk_cut_describe(ws, &args->result, &image, &cut);
}

static stk_status setup(stk_workspace *ws)
{
    const crop_args *args = stk_args(ws);
    stk_cut *cut = stk_job(ws);
    stk_tensor image;

    STK_TRY(stk_as_image(stk_input(ws, 0), &image));
    STK_TRY(stk_crop_window(&args->window, &image, &cut->window));
    return stk_cut_describe(ws, &args->result, &image, cut);
}

static stk_status run(stk_workspace *ws)
{
    const crop_args *args = stk_args(ws);

    return stk_cut_run(ws, &args->result.bounds);
}

const stk_op stk_op_crop = {
    .size = sizeof(stk_op),
    .name = "crop",
    .doc = "Cuts a window out of an image, a volume or a sequence, by default at its centre. The "
           "window starts at crop_pos * (input extent - window extent). An input with no layout is "
           "taken as HW, HWC, DHWC or FDHWC.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(crop_args),
    .job_size = sizeof(stk_cut),
    .traits = STK_CUT_TRAITS,
    .infer = infer,
    .setup = setup,
    .input_region = stk_cut_input_region,
    .run = run,
    .launch = run,
};
