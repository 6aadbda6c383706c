/* stk_convert() on the GPU, between two different types. */
#ifndef STK_KERNELS_CONVERT_CAST_CUDA_H
#define STK_KERNELS_CONVERT_CAST_CUDA_H

#include <stoker/kernel.h>

/* A thread takes runs of elements that are aligned in the result, so the first may be short. */
enum {
    STK_CAST_THREADS = 256,
    STK_CAST_RUN = 4,
    STK_CAST_RUNS_PER_THREAD = 4,
    STK_CAST_ELEMENTS_PER_BLOCK = STK_CAST_THREADS * STK_CAST_RUN * STK_CAST_RUNS_PER_THREAD,
};

typedef struct stk_cast_job {
    stk_address to, from;
    stk_type to_type, from_type;
    int64_t count;
    int skew; /* how many elements the first run lacks */
} stk_cast_job;

extern const stk_kernel stk_kernel_cast;

#endif
