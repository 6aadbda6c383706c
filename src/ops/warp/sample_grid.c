/* sample_grid: torchvision's warps of a tensor. PyTorch makes the grid, because its last bits,
 * which settle ties between pixels, depend on the machine's BLAS. */
#include "kernels/warp/grid.h"
#include "ops/color/picture.h"
#include "ops/common/arguments.h"
#include "tensor/tensor.h"

typedef struct {
    const stk_tensor *grid;
    bool linear, is_v2;
    stk_floats fill;
} grid_args;

static const stk_param params[] = {
    STK_PARAM(TENSOR, grid_args, grid, .required = true, .per_sample = true,
              .doc = "Float32 (height, width, 2): the x and y of each pixel, from -1 to 1."),
    STK_PARAM(BOOL, grid_args, linear, .doc = "Whether to blend four pixels, or pick one."),
    STK_PARAM(BOOL, grid_args, is_v2, .doc = "Whether to round as the second interface does."),
    STK_PARAM(FLOATS, grid_args, fill, .optional = true, .per_sample = true, .min_count = 1,
              .max_count = 3, .max = UINT8_MAX, .doc = "What lies outside the input."),
    {0},
};

static stk_status setup(stk_workspace *ws)
{
    const grid_args *args = stk_args(ws);
    const stk_tensor *grid = args->grid, *in = stk_input(ws, 0);

    STK_TRY(stk_describe_still_picture(ws));
    if (grid->type != STK_FLOAT32 || grid->ndim != 3 || grid->shape[2] != 2)
        return stk_fail(STK_ERROR_ARGUMENT, "'grid' must be float32 (height, width, 2), not %s",
                        stk_describe(grid).text);
    if (stk_tensor_volume(in) == 0 || stk_tensor_volume(in) > INT32_MAX / 2)
        return stk_fail(STK_ERROR_DATA, "cannot sample %s", stk_describe(in).text);
    if (args->fill.count > 1 && args->fill.count != in->shape[2])
        return stk_fail(STK_ERROR_ARGUMENT, "'fill' has %d values, but the input is %s",
                        (int)args->fill.count, stk_describe(in).text);
    stk_output(ws, 0)->shape[0] = grid->shape[0];
    stk_output(ws, 0)->shape[1] = grid->shape[1];
    return STK_OK;
}

static stk_status run(stk_workspace *ws)
{
    const grid_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0), *out = stk_output(ws, 0);
    stk_grid_task task = {.from = in->data,
                          .height = (int32_t)in->shape[0],
                          .width = (int32_t)in->shape[1],
                          .channels = (int32_t)in->shape[2],
                          .points = args->grid->data,
                          .to = out->data,
                          .count = out->shape[0] * out->shape[1],
                          .linear = args->linear,
                          .fills = args->fill.count > 0,
                          .is_v2 = args->is_v2};

    for (int channel = 0; channel < task.channels; channel++)
        task.fill[channel] = STK_NTH_OR(args->fill, channel, 0);
    stk_sample_grid(stk_simd_level(), &task);
    return STK_OK;
}

const stk_op stk_op_sample_grid = {
    .size = sizeof(stk_op),
    .name = "sample_grid",
    .doc = "Samples an image at the points of a grid, as torchvision warps a uint8 tensor.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(grid_args),
    .traits = STK_OP_HIDDEN,
    .setup = setup,
    .run = run,
};
