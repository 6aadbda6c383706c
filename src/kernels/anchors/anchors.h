/* Matching boxes to a detector's anchors by their intersection over union. */
#ifndef STK_KERNELS_ANCHORS_ANCHORS_H
#define STK_KERNELS_ANCHORS_ANCHORS_H

#include "os/simd.h"

enum { STK_ANCHOR_COLUMNS = 5, STK_NO_BOX = -1 };

typedef struct stk_anchors {
    const float *left, *top, *right, *bottom, *area;
    int64_t count;
} stk_anchors;

/* For each anchor: its box so far, and the overlap that another needs to take its place. */
typedef struct stk_matches {
    float *overlap;
    int32_t *box;
} stk_matches;

/* Spreads `count` rows of left, top, right and bottom over STK_ANCHOR_COLUMNS * count floats. */
stk_anchors stk_arrange_anchors(float *columns, const float *rows, int64_t count);

/* No anchor has a box, and each will take one that overlaps it by more than `threshold`. */
void stk_clear_matches(const stk_anchors *anchors, stk_matches matches, float threshold);

/* Offers box number `index`, which has a finite area above 0, to all anchors. Its best anchor takes
 * it however poor the overlap, and gives it up only to a later box whose best anchor it is too.
 * Ties go to the later anchor and to the later box. */
void stk_match_box(stk_simd level, const stk_anchors *anchors, const float *box, int32_t index,
                   stk_matches matches);

#endif
