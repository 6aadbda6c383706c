/* Times the warp on one square image. Prints the least CPU time over many repeats. */
#include "kernels/warp/warp.h"

#include "timer.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const char *name;
    stk_type type;
    int channels;
    bool linear, fills;
    double matrix[2][2], shift;
} variant;

static double microseconds(const variant *v, int64_t side, stk_simd level)
{
    const size_t count = (size_t)(side * side * v->channels), size = stk_type_size(v->type);
    stk_warp warp = {
        .in = {calloc(count, size), v->type, {side, side, 1}},
        .out = {calloc(count, size), v->type, {side, side, 1}},
        .channels = v->channels,
        .ndim = 2,
        .linear = v->linear,
        .fills = v->fills,
        .fill = 128,
    };
    timer t = {0};

    for (int i = 0; i < 2; i++) {
        const double *row = v->matrix[i];
        warp.map[i][0] = row[0];
        warp.map[i][1] = row[1];
        warp.map[i][3] = (1 - row[0] - row[1]) * (double)side / 2 + v->shift;
    }
    while (warp.in.data && warp.out.data && keep_timing(&t))
        stk_warp_with(level, &warp);
    free(warp.in.data);
    free(warp.out.data);
    return t.least;
}

int main(void)
{
    static const variant variants[] = {
        {"rotation, fill", STK_UINT8, 3, true, true, {{0.87, -0.5}, {0.5, 0.87}}, 0},
        {"rotation, border", STK_UINT8, 3, true, false, {{0.87, -0.5}, {0.5, 0.87}}, 0},
        {"rotation, nearest", STK_UINT8, 3, false, true, {{0.87, -0.5}, {0.5, 0.87}}, 0},
        {"shear, fill", STK_UINT8, 3, true, true, {{1, 0.2}, {0, 1}}, 0},
        {"translation, fill", STK_UINT8, 3, true, true, {{1, 0}, {0, 1}}, 5.3},
        {"mask, linear", STK_UINT8, 1, true, true, {{0.87, -0.5}, {0.5, 0.87}}, 0},
        {"mask, nearest", STK_UINT8, 1, false, true, {{0.87, -0.5}, {0.5, 0.87}}, 0},
        {"int32 mask, nearest", STK_INT32, 1, false, true, {{0.87, -0.5}, {0.5, 0.87}}, 0},
        {"float32 rotation", STK_FLOAT32, 3, true, true, {{0.87, -0.5}, {0.5, 0.87}}, 0},
    };
    static const int sides[] = {32, 224};

    printf("%-22s %5s %10s %10s  (us)\n", "", "side", "portable", "vector");
    for (size_t v = 0; v < STK_COUNT(variants); v++)
        for (size_t s = 0; s < STK_COUNT(sides); s++)
            printf("%-22s %5d %10.2f %10.2f\n", variants[v].name, sides[s],
                   microseconds(&variants[v], sides[s], STK_SIMD_NONE),
                   microseconds(&variants[v], sides[s], stk_simd_level()));
    return 0;
}
