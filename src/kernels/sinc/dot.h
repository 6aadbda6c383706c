/* The inner loop of sinc.c, which has a twin for each instruction set. */
#ifndef STK_KERNELS_SINC_DOT_H
#define STK_KERNELS_SINC_DOT_H

#include "kernels/sinc/filter.h"

#include <stdint.h>

enum { STK_SINC_BLOCK = 256 };

/* For each output: where its samples start, where its row of the table does, and how far it lies
 * towards the next row. */
typedef struct stk_sinc_places {
    int32_t sample[STK_SINC_BLOCK], row[STK_SINC_BLOCK];
    float blend[STK_SINC_BLOCK];
    int count;
} stk_sinc_places;

/* Each lane adds up its own taps, and then neighbouring sums are added in pairs. */
typedef void stk_sinc_dots(float *restrict out, int64_t out_stride, const float *samples,
                           const stk_sinc_filter *filter, const stk_sinc_places *places);

stk_sinc_dots stk_sinc_dots_portable, stk_sinc_dots_avx2;

#endif
