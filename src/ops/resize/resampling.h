/* What the resizing operators share once they know which region to bring to what size: the
 * filter arguments, the layouts, and the callbacks that do the work. */
#ifndef STK_OPS_RESIZE_RESAMPLING_H
#define STK_OPS_RESIZE_RESAMPLING_H

#include "kernels/resample/resample.h"

#include <stoker/gpu.h>

typedef struct stk_resampling_args {
    stk_interp interp_type, min_filter, mag_filter;
    bool antialias;
    stk_type dtype;
} stk_resampling_args;

/* The first has no `dtype`. */
extern const stk_param stk_filter_params[], stk_resampling_params[];

/* The axes of a tensor that are resized: D, if it has one, then H and W. */
typedef struct stk_spatial_axes {
    int first;
    int count; /* 0 in `infer`, while the layout is not known */
} stk_spatial_axes;

/* How one axis is resized: from `start` to `end` in the input, to `extent` pixels. */
typedef struct stk_resize_range {
    float start, end; /* reversed to flip */
    int64_t extent;
} stk_resize_range;

/* For `infer` and `setup`. Checks input 0, and describes output 0 but for the extents of `axes`,
 * which it leaves unknown. */
stk_status stk_resampling_describe(stk_workspace *ws, const stk_resampling_args *args,
                                   stk_spatial_axes *axes);

/* For `setup`, after that. Fills in those extents, and the job, which is a stk_resample_job. */
stk_status stk_resampling_setup(stk_workspace *ws, const stk_resampling_args *args,
                                stk_spatial_axes axes, const stk_resize_range *ranges);
/* The same, whatever `args` says of antialiasing. */
stk_status stk_resampling_setup_with(stk_workspace *ws, const stk_resampling_args *args,
                                     bool antialias, stk_spatial_axes axes,
                                     const stk_resize_range *ranges);

#define STK_RESAMPLING_TRAITS (STK_OP_STRIDED | STK_OP_WINDOWED | STK_OP_GPU_WINDOWS)

/* The callbacks of an operator with those traits. `run` is also its `launch`. */
void stk_resampling_input_region(stk_workspace *ws, const stk_region *wanted, stk_region *needed);
stk_status stk_resampling_run(stk_workspace *ws);

/* For `run`: replaces a view by a copy in scratch memory, if it has gaps from `x_axis` on. */
stk_status stk_resampling_need_dense_rows(stk_workspace *ws, stk_tensor *tensor, int x_axis);

#endif
