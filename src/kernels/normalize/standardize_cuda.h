/* stk_standardize() on the GPU. */
#ifndef STK_KERNELS_NORMALIZE_STANDARDIZE_CUDA_H
#define STK_KERNELS_NORMALIZE_STANDARDIZE_CUDA_H

#include "kernels/common/thread_tile_cuda.h"
#include "kernels/reduce/grouping.h"

enum { STK_STANDARDIZE_THREADS = 128 };

typedef struct stk_standardize_job {
    stk_address out, in;
    stk_address means, factors; /* doubles */
    stk_type in_type, out_type;
    double shift;
    stk_grouping grouping;

    int64_t count;
    stk_type working_type;
    stk_reciprocal per_width, per_plane;
} stk_standardize_job;

/* A thread for each element. */
extern const stk_kernel stk_kernel_standardize;
/* A thread for each tile of a single block, from uint8 or float32 to those or float16. */
extern const stk_kernel stk_kernel_standardize_image;

/* Sets what follows `grouping`, and chooses the kernel. */
const stk_kernel *stk_plan_standardize(stk_standardize_job *job, int64_t *blocks);

#endif
