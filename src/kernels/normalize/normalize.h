/* (x - mean) * factor for each channel of an image, in single precision, between any two layouts.
 * The input may have any type. The result is float32, float16, uint8 or int8, converted as by
 * stk_convert(). */
#ifndef STK_KERNELS_NORMALIZE_NORMALIZE_H
#define STK_KERNELS_NORMALIZE_NORMALIZE_H

#include "os/simd.h"

#include <stoker/types.h>

typedef struct stk_strided_pixels {
    char *data;
    stk_type type;
    int64_t row_stride, pixel_stride, channel_stride; /* in bytes; may be negative */
} stk_strided_pixels;

typedef struct stk_normalization {
    stk_strided_pixels in, out;
    int64_t height, width;
    int64_t in_channels, out_channels; /* x is 0 in the channels that only the output has */
    const float *mean, *factor;        /* one of each for every output channel */
    bool bypass_cache;                 /* a hint that the result will not be read soon */
} stk_normalization;

void stk_normalize_with(stk_simd level, const stk_normalization *job);

static inline void stk_normalize(const stk_normalization *job)
{
    stk_normalize_with(stk_simd_level(), job);
}

/* Does the job and gives true if its types and strides are among the common ones. */
bool stk_normalize_avx2(const stk_normalization *job);
bool stk_normalize_neon(const stk_normalization *job);

#endif
