#include "kernels/anchors/loops.h"

#include <math.h>

enum { BLOCK = 256 };

stk_anchors stk_arrange_anchors(float *columns, const float *rows, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const float *row = rows + 4 * i;
        for (int side = 0; side < 4; side++)
            columns[side * count + i] = row[side];
        columns[4 * count + i] = (row[2] - row[0]) * (row[3] - row[1]);
    }
    return (stk_anchors){
        columns, columns + count, columns + 2 * count, columns + 3 * count, columns + 4 * count,
        count};
}

void stk_clear_matches(const stk_anchors *anchors, stk_matches matches, float threshold)
{
    const float needed = nextafterf(threshold, INFINITY);

    for (int64_t i = 0; i < anchors->count; i++) {
        matches.overlap[i] = needed;
        matches.box[i] = STK_NO_BOX;
    }
}

void stk_match_box(stk_simd level, const stk_anchors *anchors, const float *box, int32_t index,
                   stk_matches matches)
{
    stk_offer_loop *const offer = STK_IF_AVX2(level, stk_offer_box_avx2, stk_offer_box);
    int32_t overlaps[BLOCK], best = 0;
    int64_t best_anchor = 0;

    for (int64_t first = 0; first < anchors->count; first += BLOCK) {
        const int64_t end = STK_MIN(first + BLOCK, anchors->count);
        const int32_t greatest = offer(anchors, first, end, box, index, matches, overlaps);
        if (greatest < best)
            continue;
        best = greatest;
        best_anchor = end - 1;
        while (best_anchor > first && overlaps[best_anchor - first] != best)
            best_anchor--;
    }
    matches.overlap[best_anchor] = INFINITY;
    matches.box[best_anchor] = index;
}
