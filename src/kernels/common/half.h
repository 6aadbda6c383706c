/* IEEE 754 half precision, held in a uint16_t. Gives the same bits as F16C. */
#ifndef STK_KERNELS_COMMON_HALF_H
#define STK_KERNELS_COMMON_HALF_H

#include <stdint.h>
#include <string.h>

static inline uint32_t stk_float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float stk_float_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline float stk_half_to_float(uint16_t half)
{
    const uint32_t sign = (uint32_t)(half & 0x8000) << 16, rest = half & 0x7FFFu;

    if (rest >= 0x7C00) /* infinity or NaN */
        return stk_float_from_bits(sign | 0x7F800000 | rest << 13);
    if (rest < 0x400) /* subnormal */
        return stk_float_from_bits(sign | stk_float_bits((float)rest * 0x1p-24f));
    return stk_float_from_bits(sign | ((rest << 13) + ((127 - 15) << 23)));
}

/* Rounds to nearest, ties to even. */
static inline uint16_t stk_float_to_half(float value)
{
    const uint32_t sign = stk_float_bits(value) >> 16 & 0x8000;
    const uint32_t rest = stk_float_bits(value) & 0x7FFFFFFF;

    if (rest > 0x7F800000) /* NaN */
        return (uint16_t)(sign | 0x7E00 | (rest >> 13 & 0x3FF));
    if (rest >= stk_float_bits(65520.0f))
        return (uint16_t)(sign | 0x7C00);
    /* Floats near 0.5 are 2^-24 apart, as subnormal halves are, so the addition rounds for us. */
    if (rest < stk_float_bits(0x1p-14f))
        return (uint16_t)(sign | (stk_float_bits(stk_float_from_bits(rest) + 0.5f) -
                                  stk_float_bits(0.5f)));
    const uint32_t rounded = rest + 0xFFF + (rest >> 13 & 1);
    return (uint16_t)(sign | (rounded - ((127 - 15) << 23)) >> 13);
}

#endif
