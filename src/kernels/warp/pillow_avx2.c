/* Finds the taps of a chunk of pixels, four at a time, and then makes one pixel at a time with
 * its channels side by side. Those at the edge of the input are left to the portable code. */
#include "kernels/warp/pillow.h"

#include <immintrin.h>
#include <string.h>

enum { CHUNK = 64, AT_EDGE = -1, OUTSIDE = -2 };

typedef struct {
    int32_t first[CHUNK]; /* the offset of the first tap, AT_EDGE or OUTSIDE */
    double fraction[2][CHUNK];
} chunk;

STK_SPECIALIZED __m256d is_within(__m256d values, double low, double bound)
{
    return _mm256_and_pd(_mm256_cmp_pd(values, _mm256_set1_pd(low), _CMP_GE_OQ),
                         _mm256_cmp_pd(values, _mm256_set1_pd(bound), _CMP_LT_OQ));
}

STK_SPECIALIZED void find_taps(chunk *s, const stk_warp *warp, int64_t x, int64_t y, int count,
                               int channels, int taps, bool is_projective)
{
    const double width = (double)warp->in.extent[0], height = (double)warp->in.extent[1];
    const double stride = width * channels, before = taps == 4;
    /* Each tap is loaded as four bytes, which must not pass the end of the input. */
    const double last_first = (height - taps + 1) * stride - (taps - 1) * channels - 4;
    const double row = (double)y + 0.5;
    __m256d columns = _mm256_setr_pd(0.5, 1.5, 2.5, 3.5) + (double)x;

    for (int i = 0; i < count; i += 4, columns += 4) {
        __m256d u = STK_PILLOW_POSITION(warp->map[0], columns, row);
        __m256d v = STK_PILLOW_POSITION(warp->map[1], columns, row);
        if (is_projective) {
            u /= STK_PILLOW_POSITION(warp->map[2], columns, row);
            v /= STK_PILLOW_POSITION(warp->map[2], columns, row);
        }
        const __m256d left = _mm256_floor_pd(u - 0.5), top = _mm256_floor_pd(v - 0.5);
        const __m256d first = (top - before) * stride + (left - before) * (double)channels;
        const __m256d inside = _mm256_and_pd(is_within(u, 0, width), is_within(v, 0, height));
        const __m256d clear = _mm256_and_pd(is_within(left, before, width - 1 - before),
                                            is_within(first, 0, last_first + 1));
        const __m256d mark =
            _mm256_blendv_pd(_mm256_set1_pd(OUTSIDE), _mm256_set1_pd(AT_EDGE), inside);

        _mm_storeu_si128((__m128i *)&s->first[i],
                         _mm256_cvttpd_epi32(_mm256_blendv_pd(mark, first, clear)));
        _mm256_storeu_pd(&s->fraction[0][i], u - 0.5 - left);
        _mm256_storeu_pd(&s->fraction[1][i], v - 0.5 - top);
    }
}

STK_SPECIALIZED __m256d interpolate(const __m256d *values, int taps, double fraction)
{
    return taps == 2 ? STK_PILLOW_LINEAR(values, fraction) : STK_PILLOW_CUBIC(values, fraction);
}

STK_SPECIALIZED int32_t blend(const uint8_t *in, int64_t stride, double right, double lower,
                              int channels, int taps)
{
    __m256d across[4], down[4];

#pragma GCC unroll 4
    for (int64_t row = 0; row < taps; row++) {
#pragma GCC unroll 4
        for (int64_t i = 0; i < taps; i++)
            across[i] = _mm256_cvtepi32_pd(
                _mm_cvtepu8_epi32(_mm_loadu_si32(in + row * stride + i * channels)));
        down[row] = interpolate(across, taps, right);
    }
    const __m128i whole = _mm256_cvttpd_epi32(interpolate(down, taps, lower));
    const __m128i words = _mm_packs_epi32(whole, whole);
    return _mm_cvtsi128_si32(_mm_packus_epi16(words, words));
}

STK_SPECIALIZED void make_row(const stk_warp *warp, const stk_pillow_sampling *sampling, int64_t y,
                              uint8_t *out, int channels, int taps)
{
    const uint8_t *in = warp->in.data;
    const int64_t stride = warp->in.extent[0] * channels;
    chunk s;

    for (int64_t x = 0; x < warp->out.extent[0]; x += CHUNK) {
        const int count = (int)STK_MIN(warp->out.extent[0] - x, CHUNK);

        find_taps(&s, warp, x, y, count, channels, taps, sampling->is_projective);
        for (int i = 0; i < count; i++, out += channels) {
            if (s.first[i] >= 0) {
                const int32_t pixel = blend(in + s.first[i], stride, s.fraction[0][i],
                                            s.fraction[1][i], channels, taps);
                memcpy(out, &pixel, (size_t)channels);
            } else if (s.first[i] == OUTSIDE) {
                memcpy(out, sampling->fill, (size_t)channels);
            } else {
                stk_pillow_blend_pixel(warp, sampling, x + i, y, out);
            }
        }
    }
}

STK_SPECIALIZED void make_row_of(const stk_warp *warp, const stk_pillow_sampling *sampling,
                                 int64_t y, uint8_t *out, int channels)
{
    if (sampling->interp == STK_LINEAR)
        make_row(warp, sampling, y, out, channels, 2);
    else
        make_row(warp, sampling, y, out, channels, 4);
}

void stk_pillow_blend_row_avx2(const stk_warp *warp, const stk_pillow_sampling *sampling, int64_t y,
                               uint8_t *out)
{
    if (warp->channels == 1)
        make_row_of(warp, sampling, y, out, 1);
    else if (warp->channels == 2)
        make_row_of(warp, sampling, y, out, 2);
    else if (warp->channels == 3)
        make_row_of(warp, sampling, y, out, 3);
    else
        make_row_of(warp, sampling, y, out, 4);
}
