/* box_blur: Pillow's GaussianBlur. */
#include "kernels/convolve/box.h"
#include "ops/color/picture.h"

typedef struct {
    float sigma;
} blur_args;

static const stk_param params[] = {
    STK_PARAM(FLOAT, blur_args, sigma, .required = true, .per_sample = true,
              .max = STK_BOX_MAX_SIGMA, .doc = "The standard deviation, Pillow's `radius`."),
    {0},
};

static stk_status run(stk_workspace *ws)
{
    const stk_tensor *in = stk_input(ws, 0);
    const stk_box_blur_task task = {.to = stk_output(ws, 0)->data,
                                    .from = in->data,
                                    .height = in->shape[0],
                                    .width = in->shape[1],
                                    .channels = in->shape[2],
                                    .sigma = ((const blur_args *)stk_args(ws))->sigma};

    if (stk_tensor_volume(in) == 0)
        return STK_OK;
    void *scratch = stk_scratch(ws, stk_box_blur_scratch_size(&task));
    if (!scratch)
        return STK_ERROR_MEMORY;
    stk_box_blur(stk_simd_level(), &task, scratch);
    return STK_OK;
}

const stk_op stk_op_box_blur = {
    .size = sizeof(stk_op),
    .name = "box_blur",
    .doc = "Blurs an image by three boxes, exactly as Pillow's GaussianBlur does.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(blur_args),
    .traits = STK_OP_HIDDEN,
    .infer = stk_describe_still_picture,
    .setup = stk_describe_still_picture,
    .run = run,
};
