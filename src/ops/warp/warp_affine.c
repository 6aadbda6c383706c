#include "base/error.h"
#include "ops/common/image_layout.h"
#include "ops/warp/warping.h"
#include "tensor/tensor.h"

typedef struct {
    const stk_tensor *matrix;
    bool inverse_map;
    stk_warping_args warping;
} warp_affine_args;

static const stk_param params[] = {
    STK_PER_FRAME(warp_affine_args, matrix, .optional = true,
                  .doc =
                      "2 rows of 3 that act on (x, y, 1), or for a volume 3 rows of 4. It may be "
                      "per frame, and may come as the second input instead."),
    STK_PARAM(BOOL, warp_affine_args, inverse_map, .value = true,
              .doc = "Whether the matrix maps the result to the input. Set it to False for one "
                     "that says where the input goes, like those of `transforms`."),
    STK_GROUP(warp_affine_args, warping, stk_warping_params),
    {0},
};

static stk_status fail_singular(const stk_numbers *numbers)
{
    stk_fail(STK_ERROR_ARGUMENT, "'matrix' is singular; got");
    for (int i = 0; i < numbers->count; i++)
        stk_error_suffix(STK_ERROR_ARGUMENT, "%s%g", i ? ", " : " (", numbers->at[i]);
    return stk_error_suffix(STK_ERROR_ARGUMENT, ")");
}

static stk_status read_matrix(const warp_affine_args *args, const stk_tensor *matrix, int ndim,
                              stk_frames *frames, stk_affine *map)
{
    const bool has_rows = matrix->ndim - stk_is_sequence(matrix) > 1;
    stk_numbers numbers;
    stk_affine inverse;

    STK_TRY(stk_read_frame_exactly(frames, "matrix", matrix, ndim * (ndim + 1), &numbers));
    if (has_rows && matrix->shape[matrix->ndim - 1] != ndim + 1)
        return stk_fail(STK_ERROR_ARGUMENT, "'matrix' must have %d rows of %d; got %s", ndim,
                        ndim + 1, stk_describe(matrix).text);
    *map = stk_affine_from_rows(ndim, numbers.at);
    if (args->inverse_map && args->warping.compat == STK_AS_PILLOW) /* It may be singular. */
        return STK_OK;
    if (!stk_affine_invert(map, &inverse))
        return fail_singular(&numbers);
    if (!args->inverse_map)
        *map = inverse;
    return STK_OK;
}

static stk_status make_map(const stk_workspace *ws, const stk_warp *warp, stk_frames *frames,
                           stk_affine *map)
{
    const warp_affine_args *args = stk_args(ws);

    return read_matrix(args, args->matrix ? args->matrix : stk_input(ws, 1), warp->ndim, frames,
                       map);
}

static stk_status infer(stk_workspace *ws)
{
    const warp_affine_args *args = stk_args(ws);
    const stk_tensor *out = stk_output(ws, 0);
    stk_affine map;

    if (stk_given(ws, &args->matrix) == (stk_input_count(ws) == 2))
        return stk_fail(STK_ERROR_ARGUMENT, "needs 'matrix' or a second input, and not both");
    STK_TRY(stk_warping_infer(ws, &args->warping, NULL));
    if (!args->matrix)
        return STK_OK;
    const bool deep = stk_layout_is_known(out) ? stk_tensor_axis(out, 'D') >= 0
                                               : stk_tensor_volume(args->matrix) == 12;
    return read_matrix(args, args->matrix, 2 + deep, &(stk_frames){0}, &map);
}

static stk_status setup(stk_workspace *ws)
{
    const warp_affine_args *args = stk_args(ws);

    return stk_warping_setup(ws, &args->warping, NULL, make_map);
}

const stk_op stk_op_warp_affine = {
    .size = sizeof(stk_op),
    .name = "warp_affine",
    .doc = "Applies an affine transform to an image or a volume. (0, 0) is the corner of the first "
           "pixel, not its centre as in OpenCV. By default the size is kept." STK_WARPING_DOC,
    .min_inputs = 1,
    .max_inputs = 2,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(warp_affine_args),
    .job_size = sizeof(stk_warping_job),
    .infer = infer,
    .setup = setup,
    .run = stk_warping_run,
    .launch = stk_warping_run,
    .host_inputs = STK_ALL_BUT_FIRST,
};
