/* What pad_image and random_crop share: the result is a window of an image with margins around it.
 * The margins are only made where the window shows them. */
#ifndef STK_OPS_GEOMETRY_PADDING_H
#define STK_OPS_GEOMETRY_PADDING_H

#include "ops/geometry/cut.h"

/* The operator's arguments start with these. */
typedef struct stk_padding_args {
    stk_ints padding;
    enum { STK_PAD_CONSTANT, STK_PAD_EDGE, STK_PAD_REFLECT, STK_PAD_SYMMETRIC } mode;
    stk_floats fill_values;
} stk_padding_args;

extern const stk_param stk_padding_params[];

enum { STK_LONGEST_MARGIN = 1 << 30 };

typedef struct stk_padded_side {
    int axis;              /* -1 if `infer` cannot tell */
    int64_t extent;        /* of the input */
    int64_t before, after; /* the margins; a negative one cuts */
} stk_padded_side;

/* The operator's job. */
typedef struct stk_padded_cut {
    stk_cut cut;
    stk_padded_side sides[2]; /* H and W */
} stk_padded_cut;

static inline int64_t stk_padded_extent(const stk_padded_side *side)
{
    return side->before + side->extent + side->after;
}

/* For `infer` and `setup`: starts the job, and describes output 0 but for its height and width. */
stk_status stk_padding_begin(stk_workspace *ws, stk_padded_cut *job);

/* Completes one side, and output 0 along it. `start` counts from the outer end of the margin. */
stk_status stk_padding_choose(stk_workspace *ws, stk_padded_cut *job, const stk_padded_side *side,
                              int64_t start, int64_t length);

void stk_padding_input_region(stk_workspace *ws, const stk_region *wanted, stk_region *needed);
stk_status stk_padding_run(stk_workspace *ws);

#endif
