/* Sampling an image or a volume through an affine map. Pixel i covers [i, i + 1). */
#ifndef STK_KERNELS_WARP_WARP_H
#define STK_KERNELS_WARP_WARP_H

#include "os/simd.h"

#include <stoker/kernel.h>

/* Dense pixels, with the channels innermost. */
typedef struct stk_warp_image {
    void *data;
    stk_type type;
    int64_t extent[3]; /* along x, y and z; an image is 1 deep */
} stk_warp_image;

typedef struct stk_warp {
    stk_warp_image in, out; /* `in` may be empty only if there is a fill */
    int64_t channels;
    int ndim;         /* 2 or 3 */
    double map[3][4]; /* from (x, y, z, 1) of the output to the input; finite */
    bool linear;      /* or else nearest neighbour */
    bool fills;       /* or else the border repeats */
    double fill;      /* a value of the input's type */
} stk_warp;

/* The output is not empty. */
void stk_warp_with(stk_simd level, const stk_warp *warp);

/* Where the centre of an output pixel lies along one axis of the input. For linear sampling, whole
 * numbers are the centres of pixels, and otherwise their edges. */
STK_DEVICE double stk_warp_position(const stk_warp *warp, int axis, int64_t x, int64_t y, int64_t z)
{
    const double *row = warp->map[axis];

    return row[0] * ((double)x + 0.5) + row[1] * ((double)y + 0.5) + row[2] * ((double)z + 0.5) +
           row[3] - (warp->linear ? 0.5 : 0);
}

#endif
