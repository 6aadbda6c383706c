/* stk_normalize() on the GPU. */
#ifndef STK_KERNELS_NORMALIZE_NORMALIZE_CUDA_H
#define STK_KERNELS_NORMALIZE_NORMALIZE_CUDA_H

#include "kernels/normalize/normalize.h"

#include <stoker/gpu.h>

/* For bytes with one or three channels that become floats, a thread makes a tile: the same piece
 * of a few rows. Otherwise it makes a pixel. */
enum {
    STK_NORMALIZE_THREADS = 256,
    STK_PLANAR_TILE_ROWS = 2,
    STK_PLANAR_TILE_PIXELS = 4,
    STK_INTERLEAVED_TILE_ROWS = 4,
    STK_INTERLEAVED_TILE_BYTES = 16,
};

typedef struct stk_normalize_job {
    stk_normalization image;
    uint32_t tiles, tiles_across;
} stk_normalize_job;

extern const stk_kernel stk_kernel_normalize_planar, stk_kernel_normalize_interleaved,
    stk_kernel_normalize_pixels;

/* All of its pointers are device addresses. */
stk_status stk_launch_normalization(stk_workspace *ws, const stk_normalization *image);

#endif
