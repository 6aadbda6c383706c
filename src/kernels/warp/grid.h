/* Sampling bytes at the points of a grid, as torchvision warps a uint8 tensor. */
#ifndef STK_KERNELS_WARP_GRID_H
#define STK_KERNELS_WARP_GRID_H

#include "os/simd.h"

#include <stdbool.h>

typedef struct stk_grid_task {
    const uint8_t *from; /* dense and HWC, with 1 or 3 channels and under 2^31 bytes */
    int32_t height, width, channels;
    const float *points; /* pairs of x and y; the image's edges are at -1 and 1 */
    uint8_t *to;
    int64_t count;
    bool linear; /* or else nearest neighbour */
    /* Without a fill, the image lies on black. With one, it is then blended with the fill by how
     * much of the pixel it covers, in an order that depends on the interface. */
    bool fills, is_v2;
    float fill[3];
} stk_grid_task;

void stk_sample_grid(stk_simd level, const stk_grid_task *task);
void stk_sample_grid_avx2(const stk_grid_task *task);

#endif
