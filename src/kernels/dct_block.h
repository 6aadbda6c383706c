/* A JPEG block of 8x8 coefficients in memory. */
#ifndef STK_KERNELS_DCT_BLOCK_H
#define STK_KERNELS_DCT_BLOCK_H

#include <stdint.h>

enum {
    STK_BLOCK_SIZE = 64,
    /* While the magnitudes of a block's dequantised coefficients add up to no more than this, the
     * inverse DCT stays within 16 bits, and equals libjpeg-turbo's vector versions of it. (Its
     * plain C wraps samples beyond four times their range, where those and we saturate.) */
    STK_BLOCK_MAX_WEIGHT = 5900,
};

/* Where each coefficient goes, in zigzag order: see stk_block_place(). The first stays first. */
extern const uint8_t stk_block_places[STK_BLOCK_SIZE];

#endif
