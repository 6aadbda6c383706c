/* The pixels of yuv.h, on the CPU and the GPU alike. */
#ifndef STK_KERNELS_YUV_PIXEL_H
#define STK_KERNELS_YUV_PIXEL_H

#include "kernels/yuv/yuv.h"

#include <stoker/kernel.h>

STK_DEVICE int32_t yuv_sample(const uint8_t *row, int64_t x, bool is_deep)
{
    return is_deep ? ((const uint16_t *)row)[x] : row[x];
}

/* Each product is rounded, as a vector's multiplication of 16-bit fractions does. */
STK_DEVICE uint8_t yuv_fixed(const int16_t row[4], const int32_t samples[3])
{
    enum { DROPPED = STK_YUV_WEIGHT_BITS - STK_YUV_SUM_BITS };
    int32_t sum = row[3];

    for (int i = 0; i < 3; i++)
        sum += (samples[i] * row[i] + (1 << (DROPPED - 1))) >> DROPPED;
    sum >>= STK_YUV_SUM_BITS;
    return (uint8_t)(sum < 0 ? 0 : sum > UINT8_MAX ? UINT8_MAX : sum);
}

STK_DEVICE float yuv_real(const float row[4], const int32_t samples[3], float white)
{
    const float sum = (row[0] * (float)samples[0] + row[3]) +
                      (row[1] * (float)samples[1] + row[2] * (float)samples[2]);

    return sum < 0 ? 0 : sum > white ? white : sum;
}

STK_DEVICE void store_yuv_channel(void *to, int64_t at, stk_type type, const stk_yuv_matrix *matrix,
                                  int channel, const int32_t samples[3], bool is_deep, float white)
{
    if (type == STK_UINT8 && !is_deep)
        ((uint8_t *)to)[at] = yuv_fixed(matrix->fixed[channel], samples);
    else if (type == STK_UINT8)
        ((uint8_t *)to)[at] = (uint8_t)(yuv_real(matrix->real[channel], samples, white) + 0.5F);
    else if (type == STK_UINT16)
        ((uint16_t *)to)[at] = (uint16_t)(yuv_real(matrix->real[channel], samples, white) + 0.5F);
    else
        ((float *)to)[at] = yuv_real(matrix->real[channel], samples, white);
}

#endif
