/* The filters of kernels/convolve/convolve.h on the GPU. They add in the same order, for the same
 * bits. */
#ifndef STK_KERNELS_CONVOLVE_CONVOLVE_CUDA_H
#define STK_KERNELS_CONVOLVE_CONVOLVE_CUDA_H

#include "kernels/convolve/convolve.h"

#include <stoker/kernel.h>

/* An image with a small filter goes by tiles in shared memory, with a thread for each column of
 * elements, margins included. All else has a thread for each element of the result. */
enum { STK_FILTER_THREADS = 256, STK_TILE_ROWS = 16, STK_TALLEST_TILED_FILTER = 25 };

typedef struct stk_tiling {
    int across; /* tiles side by side; 0 if the job does not go by tiles */
    int width;  /* elements that each makes of a row */
} stk_tiling;

/* A weight or a sum, in floating point or in the fixed point of loops.h. */
typedef union stk_filter_cell {
    float real;
    int32_t fixed;
} stk_filter_cell;

typedef struct stk_dense_job {
    stk_address to, from, weights;
    stk_tiling tiling;
    stk_dense_filter filter; /* its `weights` are not used */
} stk_dense_job;

/* Without tiles, it is run for each axis in turn. */
typedef struct stk_separable_job {
    stk_address to, from, weights;
    stk_address sums[2]; /* after z and after y: a plane of cells for each term */
    stk_tiling tiling;
    stk_filter_data data;
    struct {
        int size[STK_FILTER_AXES], first_weight[STK_FILTER_AXES];
        float scale;
    } terms[STK_FILTER_AXES];
    int term_count, axis;
    bool fixed;
} stk_separable_job;

extern const stk_kernel stk_kernel_dense_tiles, stk_kernel_dense_elements;
extern const stk_kernel stk_kernel_separable_tiles, stk_kernel_separable_axis;

/* These fill in all but the addresses. */
stk_dense_job stk_plan_dense_filter(const stk_dense_filter *filter);
stk_separable_job stk_plan_separable_filter(const stk_separable_filter *filter);

int64_t stk_count_filter_weights(const stk_separable_filter *filter);
void stk_pack_filter_weights(stk_filter_cell *cells, const stk_separable_filter *filter);

/* For a result of that shape. */
int64_t stk_filter_blocks(stk_tiling tiling, const int64_t shape[STK_FILTER_AXES],
                          int64_t channels);

#endif
