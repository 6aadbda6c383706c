/* Times Pillow's warp as it turns one square image. Prints the least CPU time over many repeats. */
#include "kernels/warp/pillow.h"

#include "timer.h"

#include <stdio.h>
#include <stdlib.h>

static double microseconds(stk_interp interp, int64_t side, stk_simd level)
{
    const size_t count = (size_t)(side * side * 3);
    const stk_warp warp = {
        .in = {calloc(count, 1), STK_UINT8, {side, side, 1}},
        .out = {calloc(count, 1), STK_UINT8, {side, side, 1}},
        .channels = 3,
        .ndim = 2,
        .map = {{0.87, -0.5, 0, 0.315 * (double)side}, {0.5, 0.87, 0, -0.185 * (double)side}},
    };
    timer t = {0};

    while (warp.in.data && warp.out.data && keep_timing(&t))
        stk_pillow_warp(level, &warp, &(stk_pillow_sampling){.interp = interp});
    free(warp.in.data);
    free(warp.out.data);
    return t.least;
}

int main(void)
{
    static const char *const names[] = {"nearest", "linear", "cubic"};
    static const int sides[] = {32, 224};

    printf("%-8s %5s %10s %10s  (us)\n", "", "side", "portable", "vector");
    for (stk_interp interp = STK_NEAREST; interp <= STK_CUBIC; interp++)
        for (size_t s = 0; s < STK_COUNT(sides); s++)
            printf("%-8s %5d %10.2f %10.2f\n", names[interp], sides[s],
                   microseconds(interp, sides[s], STK_SIMD_NONE),
                   microseconds(interp, sides[s], stk_simd_level()));
    return 0;
}
