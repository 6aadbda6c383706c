/* A paste is a padded crop, whose window starts before the image and ends after it. */
#include "base/arith.h"
#include "ops/common/arguments.h"
#include "ops/common/describe.h"
#include "ops/common/fill.h"
#include "ops/common/image_layout.h"
#include "ops/geometry/cut.h"

typedef struct {
    stk_floats fill_value;
    float ratio, min_canvas_size, paste_x, paste_y;
} paste_args;

static const stk_param params[] = {
    STK_PARAM(FLOATS, paste_args, fill_value, .required = true, .min_count = 1,
              .doc = "The colour of the canvas: one value, or one for each channel."),
    STK_PARAM(FLOAT, paste_args, ratio, .required = true, .per_sample = true, .min = 1,
              .max = INT32_MAX, .doc = "The canvas's height and width, over the image's."),
    STK_PARAM(FLOAT, paste_args, min_canvas_size, .per_sample = true, .min = 0, .max = INT32_MAX,
              .doc = "The least height and width of the canvas."),
    STK_PARAM(FLOAT, paste_args, paste_x, STK_POSITION,
              .doc = "Where the image lies, from 0 (at the left edge) to 1 (at the right)."),
    STK_PARAM(FLOAT, paste_args, paste_y, STK_POSITION,
              .doc = "Where the image lies, from 0 (at the top edge) to 1 (at the bottom)."),
    STK_HINT(INT, n_channels),
    {0},
};

static void widen(const paste_args *args, int axis, float position, stk_region *window)
{
    const int64_t extent = window->shape[axis];
    const float wanted = STK_MAX(args->ratio * (float)extent, args->min_canvas_size);
    const int64_t canvas = STK_MAX((int64_t)STK_MIN(wanted, (float)STK_FARTHEST), extent);
    const int64_t room = canvas - extent;

    window->shape[axis] = canvas;
    window->origin[axis] = -STK_MIN((int64_t)(position * (float)room), room);
}

static stk_status infer(stk_workspace *ws)
{
    const paste_args *args = stk_args(ws);
    const bool fixed = stk_is_known(ws, &args->ratio) && stk_is_known(ws, &args->min_canvas_size);
    stk_tensor image;
    stk_region window;

    STK_TRY(stk_as_image(stk_input(ws, 0), &image));
    stk_tensor *out = stk_output_like(ws, 0, &image);
    if (!stk_rank_and_layout_are_known(&image)) {
        stk_forget_extents(out);
        return STK_OK;
    }
    stk_window_whole(&image, &window);
    for (const char *letter = "HW"; *letter; letter++) {
        const int axis = stk_tensor_axis(&image, *letter);
        const bool known = fixed && image.shape[axis] != STK_UNKNOWN;

        if (known)
            widen(args, axis, 0, &window);
        out->shape[axis] = known ? window.shape[axis] : STK_UNKNOWN;
    }
    return stk_check_fill_value(args->fill_value, &image);
}

static stk_bounds_args padding(const paste_args *args)
{
    return (stk_bounds_args){STK_BOUNDS_PAD, args->fill_value};
}

static stk_status setup(stk_workspace *ws)
{
    const paste_args *args = stk_args(ws);
    stk_cut *cut = stk_job(ws);
    stk_tensor image;

    STK_TRY(stk_as_image(stk_input(ws, 0), &image));
    STK_TRY(stk_check_fill_value(args->fill_value, &image));
    stk_window_whole(&image, &cut->window);
    widen(args, stk_tensor_axis(&image, 'H'), args->paste_y, &cut->window);
    widen(args, stk_tensor_axis(&image, 'W'), args->paste_x, &cut->window);
    return stk_cut_describe(ws, &(stk_cut_args){padding(args), STK_NO_TYPE}, &image, cut);
}

static stk_status run(stk_workspace *ws)
{
    const stk_bounds_args bounds = padding(stk_args(ws));

    return stk_cut_run(ws, &bounds);
}

const stk_op stk_op_paste = {
    .size = sizeof(stk_op),
    .name = "paste",
    .doc = "Puts an image on a larger canvas of one colour. Sizes and positions are rounded down. "
           "Takes any element type, and any layout with the axes H and W.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(paste_args),
    .job_size = sizeof(stk_cut),
    .traits = STK_CUT_TRAITS,
    .infer = infer,
    .setup = setup,
    .input_region = stk_cut_input_region,
    .run = run,
    .launch = run,
};
