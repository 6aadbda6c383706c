/* The inner loop of anchors.c, compiled once for each instruction set. */
#ifndef STK_KERNELS_ANCHORS_LOOPS_H
#define STK_KERNELS_ANCHORS_LOOPS_H

#include "base/arith.h"
#include "kernels/anchors/anchors.h"

#include <string.h>

/* Offers a box to the anchors from `first` to `end`, and writes its overlaps with them. It gives
 * the bits of the greatest: floats that are not negative are ordered as their bits are, and a
 * maximum of integers can be vectorised. */
typedef int32_t stk_offer_loop(const stk_anchors *anchors, int64_t first, int64_t end,
                               const float *box, int32_t index, stk_matches matches,
                               int32_t *restrict overlaps);

stk_offer_loop stk_offer_box_avx2;

static inline int32_t stk_offer_box(const stk_anchors *anchors, int64_t first, int64_t end,
                                    const float *box, int32_t index, stk_matches matches,
                                    int32_t *restrict overlaps)
{
    const stk_anchors at = *anchors;
    const float left = box[0], top = box[1], right = box[2], bottom = box[3];
    const float area = (right - left) * (bottom - top);
    int32_t greatest = 0;

    for (int64_t i = first; i < end; i++) {
        const float width = STK_MIN(at.right[i], right) - STK_MAX(at.left[i], left);
        const float height = STK_MIN(at.bottom[i], bottom) - STK_MAX(at.top[i], top);
        const float common = STK_MAX(width, 0) * STK_MAX(height, 0);
        const float overlap = common / (area + at.area[i] - common);
        int32_t bits;
        memcpy(&bits, &overlap, sizeof bits);
        overlaps[i - first] = bits;
        greatest = STK_MAX(greatest, bits);
    }
    for (int64_t i = first; i < end; i++) {
        const float needed = matches.overlap[i];
        const int32_t held = matches.box[i];
        float overlap;
        memcpy(&overlap, &overlaps[i - first], sizeof overlap);
        const int32_t taken = -(int32_t)(overlap >= needed);
        matches.box[i] = (index & taken) | (held & ~taken);
        matches.overlap[i] = STK_MAX(overlap, needed);
    }
    return greatest;
}

#endif
