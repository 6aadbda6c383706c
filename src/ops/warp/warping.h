/* What warp_affine and rotate share: all but the map and the default size. */
#ifndef STK_OPS_WARP_WARPING_H
#define STK_OPS_WARP_WARPING_H

#include "kernels/warp/pillow.h"
#include "ops/common/compat.h"
#include "ops/transforms/frames.h"

typedef struct stk_warping_args {
    stk_floats size;
    stk_interp interp_type;
    stk_floats fill_value;
    stk_type dtype;
    stk_compat compat;
} stk_warping_args;

extern const stk_param stk_warping_params[];

#define STK_WARPING_DOC                                                                            \
    " The layout is HWC or DHWC, with or without F before it, and C may be left out. An input "    \
    "with none is taken as HW, HWC, FHWC or FDHWC."

/* Makes the map of one frame, from output to input. `warp` has its dimensions and extents. */
typedef stk_status stk_warping_mapper(const stk_workspace *ws, const stk_warp *warp,
                                      stk_frames *frames, stk_affine *map);
/* Sets the extents of the output, given those of the input. */
typedef stk_status stk_warping_sizer(const stk_workspace *ws, stk_warp *warp);

typedef struct stk_warping_job {
    stk_warp warp; /* of the first frame, but for its data */
    stk_frames frames;
    stk_warping_mapper *map;
    bool as_pillow;
    stk_pillow_sampling sampling; /* only then */
} stk_warping_job;

/* Where there is neither a `size` nor a `sizer`, the output has the size of the input. */
stk_status stk_warping_infer(stk_workspace *ws, const stk_warping_args *args,
                             stk_warping_sizer *sizer);
stk_status stk_warping_setup(stk_workspace *ws, const stk_warping_args *args,
                             stk_warping_sizer *sizer, stk_warping_mapper *map);
/* Serves as `launch` too. */
stk_status stk_warping_run(stk_workspace *ws);

#endif
