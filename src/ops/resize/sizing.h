/* Which region is resized to what size: the arguments `size`, `mode`, `roi_start` and so on. */
#ifndef STK_OPS_RESIZE_SIZING_H
#define STK_OPS_RESIZE_SIZING_H

#include "ops/resize/resampling.h"

typedef enum stk_resize_mode {
    STK_RESIZE_DEFAULT,
    STK_RESIZE_STRETCH,
    STK_RESIZE_NOT_LARGER,
    STK_RESIZE_NOT_SMALLER,
} stk_resize_mode;

typedef struct stk_sizing_args {
    stk_floats size, max_size;
    float resize_z, resize_y, resize_x;
    float resize_shorter, resize_longer;
    stk_resize_mode mode;
    stk_floats roi_start, roi_end;
    bool roi_relative, subpixel_scale;
} stk_sizing_args;

extern const stk_param stk_sizing_params[];

/* Refuses arguments that exclude each other. */
stk_status stk_sizing_check(const stk_workspace *ws, const stk_sizing_args *args);

/* For `infer`: refuses bad arguments, and sets those extents of `out` along `axes` that are known
 * already. */
stk_status stk_sizing_infer(const stk_workspace *ws, const stk_sizing_args *args,
                            stk_spatial_axes axes, stk_tensor *out);

/* For `setup`: gives a range for each of the axes of input 0. An empty axis stays empty, unless
 * constant arguments fix its extent. */
stk_status stk_sizing_ranges(const stk_workspace *ws, const stk_sizing_args *args,
                             stk_spatial_axes axes, stk_resize_range *ranges);

#endif
