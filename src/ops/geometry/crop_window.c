#include "ops/geometry/crop_window.h"

#include "base/arith.h"
#include "ops/common/arguments.h"
#include "ops/common/describe.h"

#include <math.h>

const stk_param stk_crop_params[] = {
    STK_PARAM(FLOATS, stk_crop_args, crop, .optional = true, .per_sample = true, .min_count = 2,
              .max_count = 3,
              .doc = "Size of the window: (height, width) or (depth, height, width). Fractions are "
                     "dropped, and 0 leaves an axis whole."),
    STK_PARAM(FLOAT, stk_crop_args, crop_d, .per_sample = true,
              .doc = "Depth of the window, or its number of frames; goes with `crop_h` and "
                     "`crop_w`."),
    STK_PARAM(FLOAT, stk_crop_args, crop_h, .per_sample = true,
              .doc = "Height of the window; with `crop_w`, instead of `crop`."),
    STK_PARAM(FLOAT, stk_crop_args, crop_w, .per_sample = true,
              .doc = "Width of the window; with `crop_h`, instead of `crop`."),
    STK_PARAM(FLOAT, stk_crop_args, crop_pos_x, STK_POSITION,
              .doc = "Where the window lies, from 0 (at the left edge) to 1 (at the right)."),
    STK_PARAM(FLOAT, stk_crop_args, crop_pos_y, STK_POSITION,
              .doc = "Where the window lies, from 0 (at the top edge) to 1 (at the bottom)."),
    STK_PARAM(FLOAT, stk_crop_args, crop_pos_z, STK_POSITION,
              .doc = "Where the window lies, from 0 (at the front) to 1 (at the back)."),
    STK_PARAM(CHOICE, stk_crop_args, rounding,
              .choices = STK_WORDS("round", "truncate", "torchvision"), .text = "round",
              .doc = "How the window's start becomes a whole pixel: with halves away from zero, "
                     "towards zero, or as in torchvision's CenterCrop (halves to even, but towards "
                     "zero if the window is larger than the input)."),
    {0},
};

enum { DEPTH, HEIGHT, WIDTH, SIDES };

/* The axis of each side, or -1. */
static void find_axes(const stk_tensor *in, int axes[SIDES])
{
    axes[DEPTH] = axes[HEIGHT] = axes[WIDTH] = -1;
    for (int axis = 0; in->layout[axis]; axis++) {
        const char letter = in->layout[axis];

        if (letter == 'H')
            axes[HEIGHT] = axis;
        else if (letter == 'W')
            axes[WIDTH] = axis;
        else if (letter == 'D' || (letter == 'F' && axes[DEPTH] < 0))
            axes[DEPTH] = axis;
    }
}

static int64_t anchor(const stk_crop_args *args, float position, int64_t room)
{
    const double exact = (double)position * (double)STK_MIN(room, STK_FARTHEST);

    if (args->rounding == STK_CROP_TORCHVISION && room > 0)
        return (int64_t)nearbyint(exact);
    return (int64_t)(args->rounding == STK_CROP_ROUND ? exact + copysign(0.5, exact) : exact);
}

stk_status stk_crop_window(const stk_crop_args *args, const stk_tensor *in, stk_region *window)
{
    const float positions[SIDES] = {args->crop_pos_z, args->crop_pos_y, args->crop_pos_x};
    float sizes[SIDES] = {args->crop_d, args->crop_h, args->crop_w};
    int axes[SIDES];

    for (int64_t i = 0; i < args->crop.count; i++)
        sizes[SIDES - args->crop.count + i] = args->crop.at[i];
    find_axes(in, axes);
    stk_window_whole(in, window);
    for (int side = 0; side < SIDES; side++) {
        const int axis = axes[side];

        if (isnan(sizes[side]))
            return stk_fail(STK_ERROR_ARGUMENT, "the size of the crop must be a number, not NaN");
        if (axis < 0 || sizes[side] < 1)
            continue;
        window->shape[axis] = (int64_t)STK_MIN(sizes[side], (float)STK_FARTHEST);
        window->origin[axis] =
            in->shape[axis] == STK_UNKNOWN
                ? STK_UNKNOWN_ORIGIN
                : anchor(args, positions[side], in->shape[axis] - window->shape[axis]);
    }
    return STK_OK;
}

static stk_status check(const stk_workspace *ws, const stk_crop_args *args)
{
    const bool depth = stk_given(ws, &args->crop_d), height = stk_given(ws, &args->crop_h),
               width = stk_given(ws, &args->crop_w);

    if (stk_given(ws, &args->crop) && (depth || height || width))
        return stk_fail(STK_ERROR_ARGUMENT,
                        "'crop' cannot be combined with 'crop_d', 'crop_h' or 'crop_w'");
    if (height != width)
        return stk_fail(STK_ERROR_ARGUMENT, "'crop_h' and 'crop_w' must be given together");
    if (depth && !height)
        return stk_fail(STK_ERROR_ARGUMENT, "'crop_d' needs 'crop_h' and 'crop_w' too");
    return STK_OK;
}

stk_status stk_crop_infer(const stk_workspace *ws, const stk_crop_args *args, const stk_tensor *in,
                          stk_region *window)
{
    const float *sizes[SIDES] = {&args->crop_d, &args->crop_h, &args->crop_w};
    int axes[SIDES];

    STK_TRY(check(ws, args));
    STK_TRY(stk_crop_window(args, in, window));
    if (!stk_rank_and_layout_are_known(in)) {
        stk_window_unknown(window);
        return STK_OK;
    }
    find_axes(in, axes);
    for (int side = 0; side < SIDES; side++) {
        if (axes[side] >= 0 && (stk_varies(ws, &args->crop) || stk_varies(ws, sizes[side]))) {
            window->origin[axes[side]] = STK_UNKNOWN_ORIGIN;
            window->shape[axes[side]] = STK_UNKNOWN;
        }
    }
    return STK_OK;
}
