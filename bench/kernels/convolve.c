/* Times filters on an RGB image of uint8. Prints the least CPU time over many repeats. */
#include "kernels/convolve/convolve.h"

#include "timer.h"

#include <stdio.h>

enum { MOST_SIDE = 224, MOST_TAPS = 25 };

static uint8_t in[MOST_SIDE * MOST_SIDE * 3], out[sizeof in];
static _Alignas(STK_CACHE_LINE) char scratch[1 << 20];
static float weights[MOST_TAPS];

static stk_filter_data image_of(int64_t side, int64_t taps)
{
    for (int64_t k = 0; k < taps; k++)
        weights[k] = 1 / (float)taps;
    return (stk_filter_data){STK_UINT8, STK_UINT8, {1, side, side}, 3};
}

static double time_dense(int64_t side, int64_t size, stk_simd level)
{
    const stk_dense_filter filter = {
        .data = image_of(side, size * size),
        .out_shape = {1, side, side},
        .size = {1, size, size},
        .anchor = {0, size / 2, size / 2},
        .weights = weights,
    };
    timer t = {0};

    while (keep_timing(&t))
        stk_apply_dense_filter(&filter, out, in, scratch, level);
    return t.least;
}

static double time_blur(int64_t side, int64_t size, stk_simd level)
{
    const stk_separable_filter filter = {
        .data = image_of(side, size),
        .terms = {{{1, size, size}, {(const float[]){1}, weights, weights}, 1}},
        .term_count = 1,
        .is_blur = true,
    };
    timer t = {0};

    while (keep_timing(&t))
        stk_apply_separable_filter(&filter, out, in, scratch, level);
    return t.least;
}

int main(void)
{
    static const struct {
        const char *name;
        double (*time)(int64_t side, int64_t size, stk_simd level);
        int size;
    } variants[] = {
        {"dense", time_dense, 3}, {"dense", time_dense, 5}, {"blur", time_blur, 3},
        {"blur", time_blur, 7},   {"blur", time_blur, 13},  {"blur", time_blur, 23},
    };
    static const int sides[] = {32, MOST_SIDE};

    printf("%-6s %6s %5s %10s %10s  (us)\n", "", "window", "side", "portable", "vector");
    for (size_t s = 0; s < STK_COUNT(sides); s++)
        for (size_t v = 0; v < STK_COUNT(variants); v++)
            printf("%-6s %6d %5d %10.2f %10.2f\n", variants[v].name, variants[v].size, sides[s],
                   variants[v].time(sides[s], variants[v].size, STK_SIMD_NONE),
                   variants[v].time(sides[s], variants[v].size, stk_simd_level()));
    return 0;
}
