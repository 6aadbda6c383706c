#include "kernels/convert/convert.h"
#include "ops/common/describe.h"
#include "ops/geometry/random_window.h"
#include "tensor/tensor.h"

#include <inttypes.h>

static stk_status describe(stk_workspace *ws)
{
    const stk_tensor *in = stk_input(ws, 0);
    const int64_t count = in->ndim == 1 ? in->shape[0] : STK_UNKNOWN;

    if (!stk_may_hold_integers(in) || !stk_may_equal(in->ndim, 1) ||
        (count != STK_UNKNOWN && count != 2 && count != 3))
        return stk_fail(STK_ERROR_DATA,
                        "the input must be an image's shape, as 2 or 3 integers; got %s",
                        stk_describe(in).text);
    for (int i = 0; i < 2; i++)
        stk_shape_output(ws, i, STK_INT32, 1, &(int64_t){2});
    return STK_OK;
}

static stk_status infer(stk_workspace *ws)
{
    STK_TRY(stk_random_window_check(stk_args(ws)));
    return describe(ws);
}

static stk_status run(stk_workspace *ws)
{
    const stk_tensor *in = stk_input(ws, 0);
    stk_tensor image = {.ndim = 2, .layout = "HW"};
    stk_region window;

    stk_convert(image.shape, STK_INT64, in->data, in->type, 2);
    for (int axis = 0; axis < 2; axis++)
        if (image.shape[axis] < 0 || image.shape[axis] > INT32_MAX)
            return stk_fail(STK_ERROR_DATA,
                            "the height and width must be between 0 and %d; got %" PRId64,
                            INT32_MAX, image.shape[axis]);
    stk_draw_window(ws, stk_args(ws), &image, &window);
    stk_convert(stk_output(ws, 0)->data, STK_INT32, window.origin, STK_INT64, 2);
    stk_convert(stk_output(ws, 1)->data, STK_INT32, window.shape, STK_INT64, 2);
    return STK_OK;
}

const stk_op stk_op_random_crop_generator = {
    .size = sizeof(stk_op),
    .name = "random_crop_generator",
    .doc = "Draws a window as `random_resized_crop` does, for an image whose shape (HW or HWC) is "
           "the input. Gives its start (y, x) and its shape (height, width) as int32, for `slice` "
           "or `decoders.image_slice` with `axes=[0, 1]`.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 2,
    .params = stk_random_window_params,
    .args_size = sizeof(stk_random_window_args),
    .traits = STK_OP_RANDOM,
    .infer = infer,
    .setup = describe,
    .run = run,
};
