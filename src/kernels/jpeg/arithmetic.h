/* The arithmetic from a JPEG file's coefficients to its pixels, which gives the bits that
 * libjpeg-turbo does by default. This defines the result, on the CPU and the GPU alike.
 *
 * Samples are signed, from -128 to 127, until they become a pixel. No input overflows anything. */
#ifndef STK_KERNELS_JPEG_ARITHMETIC_H
#define STK_KERNELS_JPEG_ARITHMETIC_H

#include "base/arith.h"

#include <stoker/kernel.h>

/* The inverse DCT: dequantise, transform each column, and then each row. */

/* Where the coefficient with vertical frequency `v` and horizontal frequency `u` lies in a block.
 * Frequencies go in the order 0 4 2 6 1 3 5 7, and rows are interleaved in pairs. Thus the terms
 * that a vector multiply-add takes together are neighbours in both passes. */
STK_DEVICE int stk_dct_place(int v, int u)
{
    enum { RANKS = 0x73615240 }; /* a hex digit for each frequency, from the right */
    const int row = RANKS >> 4 * v & 7, column = RANKS >> 4 * u & 7;

    return row / 2 * 16 + column * 2 + row % 2;
}

STK_DEVICE int16_t stk_dequantize(int16_t coefficient, uint16_t quantizer)
{
    return (int16_t)(coefficient * quantizer);
}

/* STK_COSk is sqrt(2) cos(k pi / 16) in 13 bits. Multiplying out the factored transform of
 * Loeffler, Ligtenberg and Moschytz leaves some of its uses off by one, and so they are here. */
enum {
    STK_COS1 = 11363,
    STK_COS2 = 10703,
    STK_COS3 = 9633,
    STK_COS4 = 8192,
    STK_COS5 = 6437,
    STK_COS6 = 4433,
    STK_COS7 = 2260,
    STK_IDCT_COLUMN_SHIFT = 11,
    STK_IDCT_ROW_SHIFT = 18,
};

/* Transforms 8 numbers of 16 bits in place, and rounds off `shift` bits. */
STK_DEVICE void stk_idct_line(int32_t x[8], int shift)
{
    const int32_t half = 1 << (shift - 1);
    const int32_t sum = STK_COS4 * (x[0] + x[4]) + half;
    const int32_t difference = STK_COS4 * (x[0] - x[4]) + half;
    const int32_t outer = STK_COS2 * x[2] + STK_COS6 * x[6];
    const int32_t inner = STK_COS6 * x[2] - (STK_COS2 + 1) * x[6];
    const int32_t even[4] = {sum + outer, difference + inner, difference - inner, sum - outer};
    const int32_t odd[4] = {
        STK_COS1 * x[1] + STK_COS3 * x[3] + STK_COS5 * x[5] + STK_COS7 * x[7],
        STK_COS3 * x[1] - (STK_COS7 - 1) * x[3] - (STK_COS1 - 1) * x[5] - (STK_COS5 - 1) * x[7],
        STK_COS5 * x[1] - (STK_COS1 - 1) * x[3] + (STK_COS7 + 1) * x[5] + STK_COS3 * x[7],
        STK_COS7 * x[1] - (STK_COS5 - 1) * x[3] + STK_COS3 * x[5] - STK_COS1 * x[7],
    };

    STK_UNROLL
    for (int i = 0; i < 4; i++) {
        x[i] = (even[i] + odd[i]) >> shift;
        x[7 - i] = (even[i] - odd[i]) >> shift;
    }
}

/* From dequantised coefficients to numbers of 16 bits. */
STK_DEVICE void stk_idct_column(int32_t x[8])
{
    stk_idct_line(x, STK_IDCT_COLUMN_SHIFT);
    STK_UNROLL
    for (int i = 0; i < 8; i++)
        x[i] = STK_CLAMP(x[i], INT16_MIN, INT16_MAX);
}

/* From those to samples. */
STK_DEVICE void stk_idct_row(int32_t x[8])
{
    stk_idct_line(x, STK_IDCT_ROW_SHIFT);
    STK_UNROLL
    for (int i = 0; i < 8; i++)
        x[i] = STK_CLAMP(x[i], INT8_MIN, INT8_MAX);
}

/* Upsampling. Along a halved axis, pixel `at` takes 3/4 of sample at / 2 and 1/4 of the next
 * nearest. So chroma is (blend(blend(rows), blend(rows)) + bias) >> 4, where an axis that is not
 * halved blends a sample with itself. */

/* The next nearest sample. The caller clamps it to the (pixels + 1) / 2 that the image has. */
STK_DEVICE int stk_far_sample(int at)
{
    return (at >> 1) + (at & 1 ? 1 : -1);
}

STK_DEVICE int stk_blend_samples(int near, int far)
{
    return 3 * near + far;
}

/* Ties are rounded up and down in turn. `x` and `y` are the pixel's place in the image. */
STK_DEVICE int stk_upsampling_bias(bool halved_across, bool halved_down, int x, int y)
{
    if (halved_across && halved_down)
        return x & 1 ? 7 : 8;
    return (halved_across ? x : y) & 1 ? 8 : 4;
}

/* `near` and `far` are two columns, each already blended down. */
STK_DEVICE int stk_upsample_chroma(int near, int far, int bias)
{
    return (stk_blend_samples(near, far) + bias) >> 4;
}

/* Colour, by JFIF's matrix in 16 bits. */

STK_DEVICE uint8_t stk_jpeg_gray(int luma)
{
    return (uint8_t)(luma + 128);
}

STK_DEVICE uint8_t stk_jpeg_primary(int luma, int32_t weighted_chroma)
{
    const int value = luma + 128 + ((weighted_chroma + (1 << 15)) >> 16);

    return (uint8_t)STK_CLAMP(value, 0, UINT8_MAX);
}

STK_DEVICE uint8_t stk_jpeg_red(int luma, int cr)
{
    return stk_jpeg_primary(luma, 91881 * cr);
}

STK_DEVICE uint8_t stk_jpeg_green(int luma, int cb, int cr)
{
    return stk_jpeg_primary(luma, -22554 * cb - 46802 * cr);
}

STK_DEVICE uint8_t stk_jpeg_blue(int luma, int cb)
{
    return stk_jpeg_primary(luma, 116130 * cb);
}

#endif
