/* A window given by its start and its end or shape, along any axes: either by the arguments
 * `start`, `rel_shape` and so on, or by the operator's inputs 1 (the anchor) and 2 (the shape). */
#ifndef STK_OPS_GEOMETRY_SLICE_WINDOW_H
#define STK_OPS_GEOMETRY_SLICE_WINDOW_H

#include "ops/geometry/window.h"

typedef struct stk_slice_args {
    stk_ints axes;
    const char *axis_names;
    stk_ints start, end, shape;
    stk_floats rel_start, rel_end, rel_shape;
    bool normalized_anchor, normalized_shape;
    bool is_roi; /* errors call the arguments `roi_start`, `rel_roi_shape` and so on */
} stk_slice_args;

extern const stk_param stk_slice_params[];

/* For `infer`: refuses bad combinations of arguments, and gives what is known of the window. */
stk_status stk_slice_infer(const stk_workspace *ws, const stk_slice_args *args,
                           const stk_tensor *in, stk_region *window);

/* Reads only the shape and layout of `in`. The window may reach outside it. */
stk_status stk_slice_window(const stk_workspace *ws, const stk_slice_args *args,
                            const stk_tensor *in, stk_region *window);

#endif
