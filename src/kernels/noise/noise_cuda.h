/* Noise on the GPU, from the same random words as on the CPU, and with the same bits. */
#ifndef STK_KERNELS_NOISE_NOISE_CUDA_H
#define STK_KERNELS_NOISE_NOISE_CUDA_H

#include "kernels/noise/noise.h"

#include <stoker/kernel.h>

/* A warp takes a stretch of normal or shot noise. A thread takes four places of salt and pepper. */
enum {
    STK_NOISE_THREADS = 256,
    STK_NOISY_PER_BLOCK = STK_NOISE_THREADS / STK_WARP * STK_NOISE_CHUNK,
    STK_PLACES_PER_BLOCK = 4 * STK_NOISE_THREADS,
};

typedef struct stk_noisy_data {
    stk_address to, from;
    stk_type type;
    int64_t count;
    uint64_t key, ticket;
} stk_noisy_data;

typedef struct stk_normal_noise_job {
    stk_noisy_data data;
    float mean, stddev;
} stk_normal_noise_job;

typedef struct stk_shot_noise_job {
    stk_noisy_data data;
    float factor;
} stk_shot_noise_job;

typedef struct stk_salt_and_pepper_job {
    stk_noisy_data data;
    stk_impulse_noise noise;
    int element_size;
} stk_salt_and_pepper_job;

/* The wide one adds in double precision. */
extern const stk_kernel stk_kernel_normal_noise, stk_kernel_wide_normal_noise;
extern const stk_kernel stk_kernel_shot_noise, stk_kernel_salt_and_pepper;

#endif
