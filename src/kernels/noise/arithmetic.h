/* The arithmetic of noise, one element at a time. It calls no function that rounds in a way of its
 * own, so it gives the same bits for each instruction set, and on the GPU. */
#ifndef STK_KERNELS_NOISE_ARITHMETIC_H
#define STK_KERNELS_NOISE_ARITHMETIC_H

#include "base/arith.h"
#include "kernels/common/logarithm.h"
#include "kernels/noise/noise.h"

#include <math.h>
#include <stoker/kernel.h>

/* Taylor's series, for angles of up to a quarter turn either way. */
STK_DEVICE float sine(float x)
{
    const float t = x * x;
    const float tail = 1.f / 5040 - t * (1.f / 362880 - t * (1.f / 39916800));
    return x * (1 - t * (1.f / 6 - t * (1.f / 120 - t * tail)));
}

/* Box and Muller's method. The angle covers half of the circle, and a spare bit picks the half. */
STK_DEVICE void make_normal_pair(float *first, float *second, uint32_t word, uint32_t other_word)
{
    const float uniform = ((float)(int32_t)(word >> 1) + 0.5f) * 0x1p-31f;
    const float length = sqrtf(-2 * natural_log(uniform));
    const float radius = word & 1 ? length : -length;
    const float angle = (float)(int32_t)other_word * (0x1p-31f * (float)M_PI_2);

    *first = radius * sine(angle);
    *second = radius * sine((float)M_PI_2 - fabsf(angle));
}

/* NaN ends up as the greatest. */
STK_DEVICE float stk_poisson_mean(float value, float factor)
{
    const float mean = value / factor, bounded = STK_MIN(mean, STK_GREATEST_POISSON_MEAN);
    return STK_MAX(bounded, 0.f);
}

/* For a small mean, the distribution function is inverted. The sum of the terms mean^k / k! stands
 * in for e^mean, so that the function reaches exactly 1. */
enum {
    SMALL_MEAN = 8,
    TERMS = 27, /* a small mean gives a count of this or more once in ten million draws */
};

STK_DEVICE float next_term(float previous, float mean, int k)
{
    const float negligible = 1e-15f; /* keeps the terms clear of subnormals, which are slow */
    const float term = previous * (STK_MIN(mean, (float)SMALL_MEAN) * (1 / (float)k));
    return STK_MAX(term, negligible);
}

/* The count is the number of partial sums below this. */
STK_DEVICE float sum_to_reach(uint32_t word, float total)
{
    return (float)(int32_t)(word >> 8) * 0x1p-24f * total;
}

/* The quantile that goes with the normal number w, by its asymptotic series in the mean. */
STK_DEVICE float count_for_large_mean(float mean, float w)
{
    const float root = sqrtf(mean), per_root = 1 / root, w2 = w * w;
    const float skew = 1.f / 3 + w2 * (1.f / 6);
    const float second = -w * (1.f / 36 + w2 * (1.f / 72));
    const float third = -8.f / 405 + w2 * (7.f / 810 + w2 * (1.f / 270));
    const float quantile = mean + (root * w + (skew + per_root * (second + per_root * third)));

    return floorf(STK_MAX(quantile, 0.f));
}

STK_DEVICE int64_t stk_first_of_place(const stk_impulse_noise *s, int64_t place)
{
    if (s->inner == 1)
        return place * s->channels;
    return place / s->inner * s->inner * s->channels + place % s->inner;
}

#endif
