#include "kernels/jpeg/pixels.h"

#include "kernels/jpeg/arithmetic.h"

#include <string.h>

/* The loops here are shaped so that compilers vectorise them. */

static void transform_columns(int16_t rows[8][8], const int16_t *block, const uint16_t *quantizers)
{
    int16_t terms[STK_DCT_SIZE], natural[8][8];

    for (int i = 0; i < STK_DCT_SIZE; i++)
        terms[i] = stk_dequantize(block[i], quantizers[i]);
#pragma GCC unroll 64
    for (int i = 0; i < STK_DCT_SIZE; i++)
        natural[i / 8][i % 8] = terms[stk_dct_place(i / 8, i % 8)];

    for (int u = 0; u < 8; u++) {
        int32_t column[8];
        for (int v = 0; v < 8; v++)
            column[v] = natural[v][u];
        stk_idct_column(column);
        for (int y = 0; y < 8; y++)
            rows[y][u] = (int16_t)column[y];
    }
}

static void transform_rows(int8_t *samples, ptrdiff_t stride, int16_t rows[8][8])
{
    int16_t results[8][8];

    for (int y = 0; y < 8; y++) {
        int32_t row[8];
        for (int u = 0; u < 8; u++)
            row[u] = rows[y][u];
        stk_idct_row(row);
        for (int x = 0; x < 8; x++)
            results[y][x] = (int16_t)row[x];
    }
    for (int y = 0; y < 8; y++, samples += stride)
        for (int x = 0; x < 8; x++)
            samples[x] = (int8_t)results[y][x];
}

static void clear(const stk_dct_run *run)
{
    for (int i = 0; i < run->count; i++)
        memset(stk_dct_block_at(run, i), 0, STK_DCT_SIZE * sizeof(int16_t));
}

static void invert(int8_t *samples, ptrdiff_t stride, const stk_dct_run *run)
{
    for (int i = 0; i < run->count; i++, samples += 8) {
        int16_t rows[8][8];
        transform_columns(rows, stk_dct_block_at(run, i), run->quantizers);
        transform_rows(samples, stride, rows);
    }
    clear(run);
}

static void blend_down(int16_t *restrict blended, const int8_t *near, const int8_t *far, int count)
{
    for (int i = 0; i < count; i++)
        blended[i] = (int16_t)stk_blend_samples(near[i], far[i]);
}

enum { CHUNK = 128 };

static void convert_chunk(uint8_t *pixels, const int8_t *luma, const int8_t *cb, const int8_t *cr,
                          int count, bool is_bgr)
{
    uint8_t red[CHUNK], green[CHUNK], blue[CHUNK];
    const uint8_t *first = is_bgr ? blue : red, *last = is_bgr ? red : blue;

    for (int x = 0; x < count; x++) {
        red[x] = stk_jpeg_red(luma[x], cr[x]);
        green[x] = stk_jpeg_green(luma[x], cb[x], cr[x]);
        blue[x] = stk_jpeg_blue(luma[x], cb[x]);
    }
    for (int x = 0; x < count; x++, pixels += 3) {
        pixels[0] = first[x];
        pixels[1] = green[x];
        pixels[2] = last[x];
    }
}

static void convert_full(uint8_t *pixels, const stk_sample_row *row)
{
    for (int done = 0; done < row->count; done += CHUNK) {
        const int x = row->first + done;
        convert_chunk(pixels + (ptrdiff_t)3 * done, row->luma + x, row->chroma[0] + x,
                      row->chroma[1] + x, STK_MIN(row->count - done, CHUNK), row->is_bgr);
    }
}

/* Makes two pixels' chroma from each of `count` samples. */
static void upsample_across(int8_t *restrict chroma, const int16_t *blended, int count,
                            bool halved_down)
{
    const int even_bias = stk_upsampling_bias(true, halved_down, 0, 0);
    const int odd_bias = stk_upsampling_bias(true, halved_down, 1, 0);

    for (ptrdiff_t i = 0; i < count; i++) {
        chroma[2 * i] = (int8_t)stk_upsample_chroma(blended[i], blended[i - 1], even_bias);
        chroma[2 * i + 1] = (int8_t)stk_upsample_chroma(blended[i], blended[i + 1], odd_bias);
    }
}

static void convert_halved(uint8_t *pixels, const stk_sample_row *row)
{
    for (int done = 0; done < row->count; done += CHUNK) {
        const int x = row->first + done, odd = x % 2, count = STK_MIN(row->count - done, CHUNK);
        int8_t chroma[2][CHUNK + 2];

        for (int c = 0; c < 2; c++)
            upsample_across(chroma[c], row->blended[c] + x / 2, (odd + count + 1) / 2,
                            row->halved_down);
        convert_chunk(pixels + (ptrdiff_t)3 * done, row->luma + x, chroma[0] + odd, chroma[1] + odd,
                      count, row->is_bgr);
    }
}

const stk_jpeg_kernels *stk_jpeg_kernels_for(stk_simd level)
{
    static const stk_jpeg_kernels portable = {invert, clear, blend_down, convert_full,
                                              convert_halved};

    return STK_BY_SIMD(level, &stk_jpeg_kernels_avx2, &stk_jpeg_kernels_neon, &portable);
}

void stk_jpeg_convert_gray(uint8_t *restrict pixels, const int8_t *luma, int count)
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
        chroma[x] = (int8_t)stk_upsample_chroma(blended, blended, bias);
    }
}
