/* Which regions multi_paste takes, and where it puts them: the arguments `in_anchors`, `shapes`
 * and `out_anchors`, and their relative forms. */
#ifndef STK_OPS_MASKING_PLACEMENT_H
#define STK_OPS_MASKING_PLACEMENT_H

#include <stoker/op.h>

typedef struct stk_placement_args {
    const stk_tensor *in_anchors, *in_anchors_rel;
    const stk_tensor *shapes, *shapes_rel;
    const stk_tensor *out_anchors, *out_anchors_rel;
} stk_placement_args;

extern const stk_param stk_placement_params[];

/* Each pair is (y, x). */
typedef struct stk_placement {
    int64_t from[2], to[2], shape[2];
} stk_placement;

/* For `infer`: refuses an argument that is given in both forms. */
stk_status stk_placement_check_forms(const stk_workspace *ws, const stk_placement_args *args);

enum { STK_STILL_IMAGE = -2 };

/* Whether the arguments have a row for each region, and for each frame where they have frames.
 * `frames` may be STK_STILL_IMAGE or STK_UNKNOWN. */
stk_status stk_placement_check_shapes(const stk_placement_args *args, int64_t frames,
                                      int64_t regions);

/* After that check. Fails unless the region lies in its source and on the canvas, whose heights
 * and widths are given. */
stk_status stk_placement_find(const stk_placement_args *args, int64_t frame, int64_t region,
                              const int64_t source[2], const int64_t canvas[2],
                              stk_placement *placement);

#endif
