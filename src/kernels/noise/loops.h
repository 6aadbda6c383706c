/* The loops of noise.c that a compiler can vectorise. */
#ifndef STK_KERNELS_NOISE_LOOPS_H
#define STK_KERNELS_NOISE_LOOPS_H

#include "kernels/noise/arithmetic.h"

static void make_normals(float *restrict normals, const uint32_t *restrict words)
{
    enum { PAIRS = STK_NOISE_CHUNK / 2 };

    for (int i = 0; i < PAIRS; i++)
        make_normal_pair(&normals[i], &normals[PAIRS + i], words[i], words[PAIRS + i]);
}

enum { SIDE_BY_SIDE = 64 };

static inline void count_for_small_means(float *restrict counts, const float *restrict means,
                                         const uint32_t *restrict words)
{
    float terms[SIDE_BY_SIDE], sums[TERMS][SIDE_BY_SIDE];

    for (int i = 0; i < SIDE_BY_SIDE; i++)
        terms[i] = sums[0][i] = 1;
    for (int k = 1; k < TERMS; k++) {
        for (int i = 0; i < SIDE_BY_SIDE; i++) {
            terms[i] = next_term(terms[i], means[i], k);
            sums[k][i] = sums[k - 1][i] + terms[i];
        }
    }
    for (int i = 0; i < SIDE_BY_SIDE; i++) {
        const float target = sum_to_reach(words[i], sums[TERMS - 1][i]);
        int32_t count = 0;
#pragma GCC unroll 32
        for (int k = 0; k < TERMS - 1; k++)
            count += sums[k][i] < target;
        counts[i] = (float)count;
    }
}

static void make_poissons(float *restrict counts, const float *restrict means,
                          const float *restrict normals, const uint32_t *restrict words)
{
    for (int i = 0; i < STK_NOISE_CHUNK; i += SIDE_BY_SIDE)
        count_for_small_means(counts + i, means + i, words + i);
    for (int i = 0; i < STK_NOISE_CHUNK; i++) {
        const float small = counts[i];
        const float large = count_for_large_mean(STK_MAX(means[i], (float)SMALL_MEAN), normals[i]);
        counts[i] = means[i] < SMALL_MEAN ? small : large;
    }
}

#endif
