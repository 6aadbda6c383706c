#include "kernels/jpeg_pixels.h"

#include "kernels/jpeg_math.h"

#include <string.h>

static void invert_block(int8_t *samples, ptrdiff_t stride, const int16_t *block,
                         const uint16_t *quantizers)
{
    int32_t rows[8][8];

    for (int u = 0; u < 8; u++) {
        int32_t column[8];
        for (int v = 0; v < 8; v++) {
            const int place = stk_block_place(v, u);
            column[v] = stk_dequantize(block[place], quantizers[place]);
        }
        stk_idct_column(column);
        for (int y = 0; y < 8; y++)
            rows[y][u] = column[y];
    }
    for (int y = 0; y < 8; y++) {
        stk_idct_row(rows[y]);
        for (int x = 0; x < 8; x++)
            samples[y * stride + x] = (int8_t)rows[y][x];
    }
}

static void invert(int8_t *samples, ptrdiff_t stride, const stk_block_run *run)
{
    for (int i = 0; i < run->count; i++, samples += 8) {
        int16_t *block = stk_block_of_run(run, i);
        invert_block(samples, stride, block, run->quantizers);
        memset(block, 0, STK_BLOCK_SIZE * sizeof *block);
    }
}

static void blend_down(int16_t *restrict blended, const int8_t *near, const int8_t *far, int count)
{
    for (int i = 0; i < count; i++)
        blended[i] = (int16_t)stk_blend_samples(near[i], far[i]);
}

static inline void paint_pixel(uint8_t *pixel, bool is_bgr, int luma, int cb, int cr)
{
    pixel[is_bgr ? 2 : 0] = stk_jpeg_red(luma, cr);
    pixel[1] = stk_jpeg_green(luma, cb, cr);
    pixel[is_bgr ? 0 : 2] = stk_jpeg_blue(luma, cb);
}

static void paint_full(uint8_t *restrict pixels, const stk_sample_row *row)
{
    for (int x = row->first; x < row->first + row->count; x++, pixels += 3)
        paint_pixel(pixels, row->is_bgr, row->luma[x], row->chroma[0][x], row->chroma[1][x]);
}

static void paint_halved(uint8_t *restrict pixels, const stk_sample_row *row)
{
    const int16_t *cb = row->blended[0], *cr = row->blended[1];

    for (int x = row->first; x < row->first + row->count; x++, pixels += 3) {
        const int near = x / 2, far = stk_far_sample(x);
        const int bias = stk_upsampling_bias(true, row->halved_down, x, 0);
        paint_pixel(pixels, row->is_bgr, row->luma[x], stk_upsample(cb[near], cb[far], bias),
                    stk_upsample(cr[near], cr[far], bias));
    }
}

const stk_jpeg_kernels *stk_jpeg_kernels_for(stk_simd level)
{
    static const stk_jpeg_kernels portable = {invert, blend_down, paint_full, paint_halved};

#if defined(__x86_64__)
    if (level == STK_SIMD_AVX2)
        return &stk_jpeg_kernels_avx2;
#else
    (void)level;
#endif
    return &portable;
}

void stk_paint_gray(uint8_t *restrict pixels, const int8_t *luma, int count)
{
    for (int x = 0; x < count; x++)
        pixels[x] = stk_jpeg_gray(luma[x]);
}

void stk_upsample_down(int8_t *restrict chroma, const int8_t *near, const int8_t *far, int count,
                       int y)
{
    const int bias = stk_upsampling_bias(false, true, 0, y);

    for (int x = 0; x < count; x++) {
        const int blended = stk_blend_samples(near[x], far[x]);
        chroma[x] = (int8_t)stk_upsample(blended, blended, bias);
    }
}
