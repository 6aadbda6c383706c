#include "kernels/color/rgb_block.h"
#include "kernels/yuv/yuv.h"

/* 32 pixels, in the order that unpacking leaves and packing undoes. */
typedef struct {
    __m256i low, high;
} words;

STK_SPECIALIZED words load_full(const uint8_t *from)
{
    const __m256i bytes = _mm256_loadu_si256((const __m256i *)from), zero = _mm256_setzero_si256();

    return (words){_mm256_slli_epi16(_mm256_unpacklo_epi8(bytes, zero), STK_YUV_SAMPLE_SHIFT),
                   _mm256_slli_epi16(_mm256_unpackhi_epi8(bytes, zero), STK_YUV_SAMPLE_SHIFT)};
}

STK_SPECIALIZED words load_chroma(const uint8_t *row, int64_t x, int shift_x)
{
    if (shift_x == 0)
        return load_full(row + x);
    const __m256i half = _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)(row + x / 2)));
    return (words){.low = _mm256_slli_epi16(half, STK_YUV_SAMPLE_SHIFT)};
}

STK_SPECIALIZED __m256i weigh_chroma(__m256i cb, __m256i cr, const __m256i row[4])
{
    return _mm256_add_epi16(
        _mm256_add_epi16(_mm256_mulhrs_epi16(cb, row[1]), _mm256_mulhrs_epi16(cr, row[2])), row[3]);
}

STK_SPECIALIZED __m256i add_luma(__m256i chroma, __m256i luma, __m256i weight)
{
    return _mm256_srai_epi16(_mm256_add_epi16(chroma, _mm256_mulhrs_epi16(luma, weight)),
                             STK_YUV_SUM_BITS);
}

STK_SPECIALIZED __m256i make_channel(words y, words cb, words cr, const __m256i row[4], int shift_x)
{
    const __m256i first = weigh_chroma(cb.low, cr.low, row);
    const words chroma =
        shift_x ? (words){_mm256_unpacklo_epi16(first, first), _mm256_unpackhi_epi16(first, first)}
                : (words){first, weigh_chroma(cb.high, cr.high, row)};

    return _mm256_packus_epi16(add_luma(chroma.low, y.low, row[0]),
                               add_luma(chroma.high, y.high, row[0]));
}

/* The last vector overlaps the one before it. */
STK_SPECIALIZED void convert_row(uint8_t *to, const uint8_t *const rows[3], int64_t width,
                                 int shift_x, const stk_yuv_matrix *matrix)
{
    const uint8_t *luma = rows[0], *blue = rows[1], *red = rows[2];
    __m256i weights[3][4];

    for (int i = 0; i < 12; i++)
        weights[i / 4][i % 4] = _mm256_set1_epi16(matrix->fixed[i / 4][i % 4]);
    for (int64_t next = 0; next < width; next += STK_YUV_VECTOR) {
        const int64_t x = next + STK_YUV_VECTOR <= width ? next : width - STK_YUV_VECTOR;
        const words y = load_full(luma + x);
        const words cb = load_chroma(blue, x, shift_x), cr = load_chroma(red, x, shift_x);
        join_vectors(to + 3 * x, make_channel(y, cb, cr, weights[0], shift_x),
                     make_channel(y, cb, cr, weights[1], shift_x),
                     make_channel(y, cb, cr, weights[2], shift_x));
    }
}

void stk_convert_yuv_row_avx2(uint8_t *to, const uint8_t *const rows[3], int64_t width, int shift_x,
                              const stk_yuv_matrix *matrix)
{
    if (shift_x)
        convert_row(to, rows, width, 1, matrix);
    else
        convert_row(to, rows, width, 0, matrix);
}
