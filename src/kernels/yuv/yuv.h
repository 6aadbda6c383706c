/* From a video frame's planes to interleaved pixels. A chroma sample stands for all the pixels that
 * it covers. */
#ifndef STK_KERNELS_YUV_YUV_H
#define STK_KERNELS_YUV_YUV_H

#include "os/simd.h"

#include <stoker/types.h>

typedef struct stk_yuv_format {
    int shift_y, shift_x; /* Chroma is subsampled by 2 to these powers. */
    bool is_deep;         /* Samples are uint16, and not uint8. */
} stk_yuv_format;

static inline int64_t stk_subsampled(int64_t extent, int shift)
{
    return ((extent - 1) >> shift) + 1;
}

typedef struct stk_yuv_image {
    const uint8_t *planes[3];
    int64_t strides[3];
    stk_yuv_format format;
} stk_yuv_image;

/* Each channel is a row times (Y, Cb, Cr, 1). From bytes to bytes, it is done in fixed point. */
typedef struct stk_yuv_matrix {
    float real[3][4];
    int16_t fixed[3][4]; /* The weights are in units of 2^-13, and the offsets of 2^-5. */
} stk_yuv_matrix;

enum {
    STK_YUV_WEIGHT_BITS = 13,
    STK_YUV_SUM_BITS = 5,
    /* Puts a byte where its product with a weight, as a 16-bit fraction, has the sum's units. */
    STK_YUV_SAMPLE_SHIFT = 15 - STK_YUV_WEIGHT_BITS + STK_YUV_SUM_BITS,
};

/* Fills in `fixed`. Weights must lie within 4, and results within 1,000. */
void stk_round_yuv_matrix(stk_yuv_matrix *matrix);

/* Converts the window at (top, left) that has the size of `out`. That is dense, HWC, has 1 or 3
 * channels, and holds uint8, uint16 or float32. Results are clamped between 0 and `white`. */
void stk_convert_yuv(const stk_tensor *out, const stk_yuv_image *in, int64_t top, int64_t left,
                     const stk_yuv_matrix *matrix, float white, stk_simd level);

/* One row of bytes to three channels of bytes, with chroma of full or half width. The first pixel
 * starts a chroma sample, and `width` is even and at least STK_YUV_VECTOR. */
enum { STK_YUV_VECTOR = 32 };
typedef void stk_yuv_row_kernel(uint8_t *to, const uint8_t *const rows[3], int64_t width,
                                int shift_x, const stk_yuv_matrix *matrix);
stk_yuv_row_kernel stk_convert_yuv_row_avx2, stk_convert_yuv_row_neon;

#endif
