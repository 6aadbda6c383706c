/* Warping 8-bit images to the very bytes that Pillow gives. A pixel is either made of the input
 * alone, whose border repeats for its taps, or is the fill. Results are truncated, so the order of
 * every sum matters. */
#ifndef STK_KERNELS_WARP_PILLOW_H
#define STK_KERNELS_WARP_PILLOW_H

#include "base/arith.h"
#include "kernels/warp/warp.h"

enum { STK_PILLOW_WARP_CHANNELS = 4 };

/* What takes the place of a warp's `linear`, `fills` and `fill`. */
typedef struct stk_pillow_sampling {
    stk_interp interp; /* nearest, linear or cubic */
    uint8_t fill[STK_PILLOW_WARP_CHANNELS];
    bool is_projective; /* Positions are divided by that of the map's third row. */
} stk_pillow_sampling;

/* For the nearest neighbour, Pillow adds up steps from the first pixel, in fixed point if it can.
 * Each pair is along the input's x and y. */
typedef struct stk_pillow_walk {
    double start[2], across[2], down[2];
    bool is_exact; /* No sum is rounded, so a pixel can be found without those before it. */
} stk_pillow_walk;

stk_pillow_walk stk_pillow_plan_walk(const stk_warp *warp);

/* For images of bytes. The output is not empty. */
void stk_pillow_warp(stk_simd level, const stk_warp *warp, const stk_pillow_sampling *sampling);

/* Makes a row by linear or cubic interpolation, from an input of less than 2^31 bytes. */
void stk_pillow_blend_row_avx2(const stk_warp *warp, const stk_pillow_sampling *sampling, int64_t y,
                               uint8_t *out);
/* Makes any one pixel of such a row. */
void stk_pillow_blend_pixel(const stk_warp *warp, const stk_pillow_sampling *sampling, int64_t x,
                            int64_t y, uint8_t *out);

/* The value at a fraction `t` of the way between the middle two of `v`: doubles, or vectors. */
#define STK_PILLOW_LINEAR(v, t) ((v)[0] + ((v)[1] - (v)[0]) * (t))
#define STK_PILLOW_CUBIC(v, t)                                                                     \
    ((v)[1] + (t) * ((v)[2] - (v)[0] +                                                             \
                     (t) * (2 * ((v)[0] - (v)[1]) + (v)[2] - (v)[3] +                              \
                            (t) * ((v)[1] - (v)[0] - (v)[2] + (v)[3]))))

/* Where the point (x, y) of the output lies in the input, along the axis of one row of a map. */
#define STK_PILLOW_POSITION(row, x, y) ((row)[0] * (x) + (row)[1] * (y) + (row)[3])

#endif
