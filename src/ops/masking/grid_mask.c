#include "kernels/grid_mask/grid_mask.h"

#include "ops/common/image_layout.h"
#include "tensor/tensor.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef struct {
    int64_t tile;
    float ratio, angle, shift_x, shift_y;
} grid_mask_args;

#define FINITE .per_sample = true, .min = -FLT_MAX, .max = FLT_MAX

static const stk_param params[] = {
    STK_PARAM(INT, grid_mask_args, tile, .value = 100, .per_sample = true, .min = 1,
              .max = INFINITY, .doc = "Pixels from the start of one square to that of the next."),
    STK_PARAM(FLOAT, grid_mask_args, ratio, .value = 0.5, FINITE,
              .doc = "The side of a square, as a fraction of `tile`."),
    STK_PARAM(FLOAT, grid_mask_args, angle, FINITE,
              .doc = "Turns the grid anticlockwise about the top left corner, in radians."),
    STK_PARAM(FLOAT, grid_mask_args, shift_x, FINITE,
              .doc = "Moves the grid along its turned rows, in pixels."),
    STK_PARAM(FLOAT, grid_mask_args, shift_y, FINITE,
              .doc = "Moves the grid along its turned columns, in pixels."),
    {0},
};

static stk_status describe(stk_workspace *ws, stk_tensor *image)
{
    STK_TRY(stk_as_image(stk_output_like(ws, 0, stk_input(ws, 0)), image));
    if (stk_layout_is_known(image) && !strstr(image->layout, "HW"))
        return stk_fail(STK_ERROR_DATA, "the axis W must follow H; got the layout '%s'",
                        image->layout);
    return STK_OK;
}

static stk_status infer(stk_workspace *ws)
{
    stk_tensor image;

    return describe(ws, &image);
}

static stk_status setup(stk_workspace *ws)
{
    const grid_mask_args *args = stk_args(ws);
    const float tile = (float)args->tile;
    stk_grid_mask_job *job = stk_job(ws);
    stk_tensor image;

    STK_TRY(describe(ws, &image));
    *job = (stk_grid_mask_job){
        .cos = cosf(args->angle) / tile,
        .sin = sinf(args->angle) / tile,
        .shift_x = args->shift_x / tile,
        .shift_y = args->shift_y / tile,
        .ratio = args->ratio,
    };
    if (stk_tensor_volume(&image) == 0)
        return STK_OK;
    const int y = (int)(strstr(image.layout, "HW") - image.layout);
    stk_tensor_set_dense_strides(&image);
    job->height = image.shape[y];
    job->width = image.shape[y + 1];
    job->pixel_bytes = image.strides[y + 1];
    job->planes = (int64_t)stk_tensor_bytes(&image) / (job->height * image.strides[y]);
    return STK_OK;
}

static stk_status run(stk_workspace *ws)
{
    const stk_tensor *out = stk_output(ws, 0);

    stk_tensor_copy(out, stk_input(ws, 0));
    stk_grid_mask(stk_job(ws), out->data);
    return STK_OK;
}

const stk_op stk_op_grid_mask = {
    .size = sizeof(stk_op),
    .name = "grid_mask",
    .doc = "Zeroes a regular grid of squares, as in GridMask. Takes any element type, with "
           "channels first or last; all frames of a sequence get the same grid.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(grid_mask_args),
    .job_size = sizeof(stk_grid_mask_job),
    .traits = STK_OP_STRIDED,
    .infer = infer,
    .setup = setup,
    .run = run,
};
