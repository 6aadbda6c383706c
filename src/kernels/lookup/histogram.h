/* Counts the values of bytes. */
#ifndef STK_KERNELS_LOOKUP_HISTOGRAM_H
#define STK_KERNELS_LOOKUP_HISTOGRAM_H

#include <stdint.h>

typedef struct stk_histogram {
    int64_t at[256];
} stk_histogram;

/* Makes a histogram of each channel of interleaved pixels. There is at least one channel. */
void stk_count_values(stk_histogram *histograms, const uint8_t *from, int64_t pixels,
                      int64_t channels);

#endif
