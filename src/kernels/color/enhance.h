/* Pillow's colour adjustments on 8-bit pixels, bit for bit. Each moves a pixel from a baseline
 * of itself, at a factor of 0, through its own value, at 1. Factors are finite. */
#ifndef STK_KERNELS_COLOR_ENHANCE_H
#define STK_KERNELS_COLOR_ENHANCE_H

#include "kernels/lookup/lookup.h"
#include "os/simd.h"

/* Pillow's weights for grey, which add up to STK_LUMA_ONE. */
enum { STK_LUMA_RED = 19595, STK_LUMA_GREEN = 38470, STK_LUMA_BLUE = 7471, STK_LUMA_ONE = 1 << 16 };

typedef struct stk_enhance_kernels {
    /* The baseline of every level is `pivot`. */
    void (*scale_levels)(stk_byte_table *table, uint8_t pivot, float factor);
    /* It is the pixel's grey. */
    void (*saturate)(uint8_t *rgb, int64_t pixels, float factor);
    /* It is a 3x3 blur, so this reads a row and a pixel on either side of the `count` bytes. */
    void (*sharpen)(uint8_t *to, const uint8_t *from, int64_t count, int64_t row_bytes,
                    int64_t channels, float factor);
    /* Goes to HSV in bytes, adds to H modulo 256, and comes back. Even a shift of 0 is lossy. */
    void (*shift_hue)(uint8_t *rgb, int64_t pixels, uint8_t shift);
    /* The sum of the pixels' greys. There are 1 or 3 channels, here and below. */
    int64_t (*sum_greys)(const uint8_t *from, int64_t pixels, int64_t channels);
    /* The lowest and highest level of each channel. */
    void (*find_range)(uint8_t *low, uint8_t *high, const uint8_t *from, int64_t pixels,
                       int64_t channels);
} stk_enhance_kernels;

const stk_enhance_kernels *stk_enhance_kernels_for(stk_simd level);

extern const stk_enhance_kernels stk_enhance_kernels_avx2;

#endif
