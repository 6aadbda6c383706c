/* Tensors of random numbers on the GPU. Each element has the bits that it has in a stk_random. */
#ifndef STK_KERNELS_NOISE_DRAW_CUDA_H
#define STK_KERNELS_NOISE_DRAW_CUDA_H

#include <stoker/kernel.h>

enum { STK_DRAW_THREADS = 256 }; /* and as many elements to a block */

typedef enum { STK_DRAW_RANGE, STK_DRAW_LIST, STK_DRAW_NORMAL, STK_DRAW_COIN } stk_draw_kind;

typedef struct stk_distribution {
    stk_draw_kind kind;
    float low, high;
    stk_address values; /* floats */
    int64_t value_count;
    float mean, stddev;
    float probability;
} stk_distribution;

typedef struct stk_draw_job {
    stk_address to;
    stk_type type;
    int64_t count;
    uint64_t key, ticket;
    stk_distribution distribution;
} stk_draw_job;

extern const stk_kernel stk_kernel_draw;

#endif
