/* Zeroing the squares of a turned and shifted grid. */
#ifndef STK_KERNELS_GRID_MASK_GRID_MASK_H
#define STK_KERNELS_GRID_MASK_GRID_MASK_H

#include <stdint.h>

/* The pixel (x, y) lies at (x cos - y sin - shift_x, x sin + y cos - shift_y) on a grid whose tiles
 * have the side 1. It is zeroed if the fractions of both coordinates are less than `ratio`. */
typedef struct stk_grid_mask_job {
    float cos, sin, shift_x, shift_y; /* finite, and divided by the side of a tile */
    float ratio;
    int64_t planes, height, width, pixel_bytes;
} stk_grid_mask_job;

/* Works in place, on dense planes that all get the same mask. */
void stk_grid_mask(const stk_grid_mask_job *job, void *pixels);

#endif
