/* The compiler vectorises this loop as well as intrinsics would. */
#include "kernels/anchors/loops.h"

int32_t stk_offer_box_avx2(const stk_anchors *anchors, int64_t first, int64_t end, const float *box,
                           int32_t index, stk_matches matches, int32_t *restrict overlaps)
{
    return stk_offer_box(anchors, first, end, box, index, matches, overlaps);
}
