/* A JPEG block of 8x8 coefficients in memory. */
#ifndef STK_KERNELS_JPEG_DCT_BLOCK_H
#define STK_KERNELS_JPEG_DCT_BLOCK_H

#include <stdbool.h>
#include <stdint.h>

enum {
    STK_DCT_SIZE = 64,
    /* While the magnitudes of the dequantised coefficients add up to no more than this in a block's
     * even columns, and in its odd ones, the inverse DCT stays within 16 bits, and equals
     * libjpeg-turbo's vector versions of it. (Its plain C wraps samples beyond four times their
     * range, where those and we saturate.) Unquantised, no samples exceed 1024 sqrt(32) = 5793. */
    STK_DCT_MAX_WEIGHT = 5900,
};

/* Where each coefficient goes, in zigzag order: see stk_dct_place(). The first stays first. */
extern const uint8_t stk_dct_places[STK_DCT_SIZE];

/* Whether coefficient `k` of the zigzag has an odd horizontal frequency. */
static inline bool stk_is_in_odd_column(int k)
{
    return stk_dct_places[k] % 16 >= 8;
}

#endif
