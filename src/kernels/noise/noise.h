/* Random numbers in bulk. They come in chunks of a fixed length, each of which can be made
 * without those before it. The arrays hold STK_NOISE_CHUNK elements and do not overlap. */
#ifndef STK_KERNELS_NOISE_NOISE_H
#define STK_KERNELS_NOISE_NOISE_H

#include "os/simd.h"

#include <stoker/op.h>

enum { STK_NOISE_CHUNK = 256 };

typedef struct stk_noise_kernels {
    /* The words that stk_random_bits() gives for the stream's key and ticket. */
    void (*bits)(uint32_t *words, const stk_random *stream, uint64_t chunk);

    /* A standard normal number for each random word. */
    void (*normals)(float *normals, const uint32_t *words);

    /* A Poisson count for each mean, from a normal number and an unrelated word. Means lie between
     * 0 and STK_GREATEST_POISSON_MEAN. The distribution function is right to within 1e-4. */
    void (*poissons)(float *counts, const float *means, const float *normals,
                     const uint32_t *words);
} stk_noise_kernels;

/* Salt and pepper has a draw for each place, whose channels lie `inner` elements apart. */
typedef struct stk_impulse_noise {
    int64_t places, channels, inner;
    uint64_t salt_below, pepper_below; /* bounds for a random word */
    uint64_t salt, pepper;             /* room for an element of any type */
} stk_impulse_noise;

/* Past this, the deviation is lost in rounding. */
#define STK_GREATEST_POISSON_MEAN 0x1p52f

const stk_noise_kernels *stk_noise_kernels_for(stk_simd level);

extern const stk_noise_kernels stk_noise_kernels_avx2;

#endif
