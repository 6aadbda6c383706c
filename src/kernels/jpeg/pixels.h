/* The loops from a JPEG file's coefficients to its pixels. arithmetic.h has their arithmetic. */
#ifndef STK_KERNELS_JPEG_PIXELS_H
#define STK_KERNELS_JPEG_PIXELS_H

#include "kernels/jpeg/dct_block.h"
#include "os/simd.h"

#include <stdbool.h>
#include <stddef.h>

/* Every row of samples, blended or not, has room for this many more at its end, which the kernels
 * may read and overwrite. Rows of pixels need none. */
enum { STK_SAMPLE_SLACK = 32 };

/* Blocks of one component that lie side by side in the image. In memory they come in pairs, which
 * covers MCUs that are one block wide or two. Blocks and quantizers are aligned to 32 bytes. */
typedef struct stk_dct_run {
    int16_t *blocks;
    int count;
    int to_second, to_next_pair; /* from the first of a pair, in blocks */
    const uint16_t *quantizers;  /* placed as a block is */
} stk_dct_run;

static inline int16_t *stk_dct_block_at(const stk_dct_run *run, int i)
{
    const ptrdiff_t blocks = (i >> 1) * run->to_next_pair + (i & 1) * run->to_second;

    return run->blocks + blocks * STK_DCT_SIZE;
}

/* The samples of one row. They start at an even column of the image. */
typedef struct stk_sample_row {
    const int8_t *luma;
    const int8_t *chroma[2];   /* Cb and Cr, one for each pixel */
    const int16_t *blended[2]; /* or one for two, blended down, with a neighbour at each end */
    bool halved_down, is_bgr;
    int first, count; /* the pixels that are wanted: at least one */
} stk_sample_row;

typedef struct stk_jpeg_kernels {
    /* Makes 8 rows of samples, and leaves the blocks all zero. */
    void (*invert)(int8_t *samples, ptrdiff_t stride, const stk_dct_run *run);
    void (*clear)(const stk_dct_run *run);
    void (*blend_down)(int16_t *blended, const int8_t *near, const int8_t *far, int count);
    /* Three bytes a pixel, from `chroma` and from `blended`. */
    void (*convert_full)(uint8_t *pixels, const stk_sample_row *row);
    void (*convert_halved)(uint8_t *pixels, const stk_sample_row *row);
} stk_jpeg_kernels;

extern const stk_jpeg_kernels stk_jpeg_kernels_avx2, stk_jpeg_kernels_neon;

const stk_jpeg_kernels *stk_jpeg_kernels_for(stk_simd level);

/* One byte a pixel. */
void stk_jpeg_convert_gray(uint8_t *pixels, const int8_t *luma, int count);

/* The chroma of row `y` of an image in which only the vertical axis is halved. */
void stk_upsample_down(int8_t *chroma, const int8_t *near, const int8_t *far, int count, int y);

#endif
