/* A window of a given size at a relative position: the arguments `crop`, `crop_pos_x` and so on.
 * It cuts the axes named H and W, and D (or else F) if it is given a depth. */
#ifndef STK_OPS_GEOMETRY_CROP_WINDOW_H
#define STK_OPS_GEOMETRY_CROP_WINDOW_H

#include "ops/geometry/window.h"

typedef struct stk_crop_args {
    stk_floats crop;
    float crop_d, crop_h, crop_w;
    float crop_pos_z, crop_pos_y, crop_pos_x;
    enum { STK_CROP_ROUND, STK_CROP_TRUNCATE, STK_CROP_TORCHVISION } rounding;
} stk_crop_args;

extern const stk_param stk_crop_params[];

/* For `infer`: refuses bad combinations of arguments, and gives as much of the window as is known.
 * Where the position varies, the origin is one of those that it may take. */
stk_status stk_crop_infer(const stk_workspace *ws, const stk_crop_args *args, const stk_tensor *in,
                          stk_region *window);

/* Reads only the shape and layout of `in`. A window that is too large starts below zero. */
stk_status stk_crop_window(const stk_crop_args *args, const stk_tensor *in, stk_region *window);

#endif
