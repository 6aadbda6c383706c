/* project: Pillow's perspective transform. */
#include "kernels/convert/convert.h"
#include "kernels/warp/pillow.h"
#include "ops/color/picture.h"
#include "ops/common/arguments.h"
#include "tensor/tensor.h"

enum { COEFFICIENTS = 8 };

typedef struct {
    const stk_tensor *matrix;
    stk_ints size;
    stk_interp interp_type;
    stk_floats fill_value;
} project_args;

static const stk_param params[] = {
    STK_PARAM(TENSOR, project_args, matrix, .required = true, .per_sample = true,
              .doc = "From the result to the input: 3 rows of 3, without the last number, a 1."),
    STK_PARAM(INTS, project_args, size, .required = true, .per_sample = true, .min_count = 2,
              .max_count = 2, .min = 1, .max = INT32_MAX, .doc = "The result's height and width."),
    STK_PARAM(INTERP, project_args, interp_type, .value = STK_LINEAR,
              .doc = "INTERP_NN, INTERP_LINEAR or INTERP_CUBIC."),
    STK_PARAM(FLOATS, project_args, fill_value, .optional = true, .min_count = 1, .max_count = 3,
              .max = UINT8_MAX, .doc = "What lies outside the input; by default 0."),
    {0},
};

static stk_status setup(stk_workspace *ws)
{
    const project_args *args = stk_args(ws);

    STK_TRY(stk_describe_still_picture(ws));
    if (stk_tensor_volume(args->matrix) != COEFFICIENTS)
        return stk_fail(STK_ERROR_ARGUMENT, "'matrix' must have %d numbers, not %s", COEFFICIENTS,
                        stk_describe(args->matrix).text);
    if (args->interp_type > STK_CUBIC)
        return stk_fail(STK_ERROR_ARGUMENT, "'interp_type' must be nearest, linear or cubic");
    if (args->fill_value.count == 2)
        return stk_fail(STK_ERROR_ARGUMENT, "'fill_value' must have 1 or 3 values");
    stk_output(ws, 0)->shape[0] = args->size.at[0];
    stk_output(ws, 0)->shape[1] = args->size.at[1];
    return STK_OK;
}

static stk_warp_image image_of(const stk_tensor *tensor)
{
    return (stk_warp_image){tensor->data, STK_UINT8, {tensor->shape[1], tensor->shape[0], 1}};
}

static stk_status run(stk_workspace *ws)
{
    const project_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0);
    stk_pillow_sampling sampling = {.interp = args->interp_type, .is_projective = true};
    stk_warp warp = {.in = image_of(in),
                     .out = image_of(stk_output(ws, 0)),
                     .channels = in->shape[2],
                     .ndim = 2,
                     .map[2][3] = 1};

    for (int i = 0; i < COEFFICIENTS; i++) /* The map's third column is for volumes. */
        warp.map[i / 3][i % 3 == 2 ? 3 : i % 3] = stk_number_at(args->matrix, i);
    for (int channel = 0; channel < warp.channels; channel++)
        sampling.fill[channel] = (uint8_t)STK_NTH_OR(args->fill_value, channel, 0);
    stk_pillow_warp(stk_simd_level(), &warp, &sampling);
    return STK_OK;
}

const stk_op stk_op_project = {
    .size = sizeof(stk_op),
    .name = "project",
    .doc = "Applies a perspective transform to an image, exactly as Pillow does.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(project_args),
    .traits = STK_OP_HIDDEN,
    .setup = setup,
    .run = run,
};
