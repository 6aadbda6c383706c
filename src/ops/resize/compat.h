/* The resizing operators' other arithmetic: that of torchvision, on PIL images or on tensors. */
#ifndef STK_OPS_RESIZE_COMPAT_H
#define STK_OPS_RESIZE_COMPAT_H

#include "kernels/pillow_resize/axis.h"
#include "ops/common/compat.h"
#include "ops/resize/sizing.h"

typedef struct stk_compat_job {
    stk_pillow_axis axes[2];
    int64_t corner[2]; /* of the window of the input that is resized */
    int height_axis;   /* 1 if frames come first, and otherwise 0 */
    bool down_first;
} stk_compat_job;

/* The job of an operator that has both kinds of arithmetic. */
typedef union stk_resize_job {
    stk_resample_job dali;
    stk_compat_job compat;
} stk_resize_job;

/* For `infer` and `setup`, after stk_resampling_describe(): refuses what torchvision lacks. */
stk_status stk_compat_check(stk_workspace *ws, const stk_resampling_args *args);

/* Likewise. Gives output 0 its height and width, by torchvision's rules, if they are known. */
stk_status stk_compat_size(stk_workspace *ws, const stk_sizing_args *args, bool is_inferring);

/* For `setup`, once output 0 has its shape. Nothing outside `window` is read. */
stk_status stk_compat_setup(stk_workspace *ws, const stk_resampling_args *args, stk_compat compat,
                            const stk_region *window);

void stk_compat_input_region(stk_workspace *ws, const stk_region *wanted, stk_region *needed);
stk_status stk_compat_run(stk_workspace *ws);

#endif
