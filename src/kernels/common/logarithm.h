/* A logarithm that vectorises, and gives the same bits for each instruction set and on the GPU. */
#ifndef STK_KERNELS_COMMON_LOGARITHM_H
#define STK_KERNELS_COMMON_LOGARITHM_H

#include <math.h>
#include <stoker/kernel.h>
#include <string.h>

/* Splits x, which is positive and no subnormal, into a power of two and a number m near 1, and sums
 * the series of 2 artanh(s) = ln m. */
STK_DEVICE float natural_log(float x)
{
    enum { MANTISSA_BITS = 23, ROOT_OF_HALF = 0x3f3504f3 };
    int32_t bits = 0;
    float m = 0;

    memcpy(&bits, &x, sizeof x);
    const int32_t exponent = (bits - ROOT_OF_HALF) >> MANTISSA_BITS;
    bits -= exponent * (1 << MANTISSA_BITS);
    memcpy(&m, &bits, sizeof m);

    const float s = (m - 1) / (m + 1), t = s * s;
    return (float)exponent * (float)M_LN2 + s * (2 + t * (2.f / 3 + t * (2.f / 5 + t * (2.f / 7))));
}

#endif
