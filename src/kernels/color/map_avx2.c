#include "kernels/color/map.h"

#include "kernels/common/vectors_avx2.h"

enum { LANES = 8, VECTOR = 32 };

/* Each half of the result has four bytes of `a`, then four of `b`, of `c` and of `d`. */
static inline __m256i pack(__m256i a, __m256i b, __m256i c, __m256i d)
{
    return _mm256_packus_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
}

/* Four bytes from each half, `step` apart. */
static inline __m256 pick(__m256i bytes, int first, int step)
{
    const __m128i places = _mm_setr_epi32(first, first + step, first + 2 * step, first + 3 * step);
    const __m128i widening = _mm_or_si128(places, _mm_set1_epi32(~UINT8_MAX));

    return _mm256_cvtepi32_ps(_mm256_shuffle_epi8(bytes, _mm256_broadcastsi128_si256(widening)));
}

static inline __m256 scale_and_shift(__m256 x, __m256 scale, __m256 shift)
{
    return _mm256_add_ps(_mm256_mul_ps(x, scale), shift);
}

int64_t stk_map_intensities_avx2(const stk_intensity_map *map, uint8_t *to, const uint8_t *from,
                                 int64_t count)
{
    const __m256 scale = _mm256_set1_ps(map->scale), shift = _mm256_set1_ps(map->shift);
    int64_t done = 0;

    for (; done + VECTOR <= count; done += VECTOR) {
        const __m256i bytes = load_vector(from + done);
        __m256i y[4];

        for (int i = 0; i < 4; i++)
            y[i] = round_to_byte(scale_and_shift(pick(bytes, 4 * i, 1), scale, shift));
        store_vector(to + done, pack(y[0], y[1], y[2], y[3]));
    }
    return done;
}

/* Four pixels to each half. This and store_pixels() go up to SLACK pixels past their eight. */
enum { SLACK = 12 };

static inline __m256i load_pixels(const uint8_t *from, int channels)
{
    return _mm256_loadu2_m128i((const __m128i *)(from + 4 * channels), (const __m128i *)from);
}

static inline void store_pixels(uint8_t *to, const __m256i *planes, int channels)
{
    const __m256i interleave = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11, 0, 0, 0, 0));
    const __m256i bytes =
        channels == 1
            ? pack(planes[0], planes[0], planes[0], planes[0])
            : _mm256_shuffle_epi8(pack(planes[0], planes[1], planes[2], planes[2]), interleave);

    _mm_storeu_si128((__m128i *)to, _mm256_castsi256_si128(bytes));
    _mm_storeu_si128((__m128i *)(to + 4 * channels), _mm256_extracti128_si256(bytes, 1));
}

static inline __m256 mix(const __m256 row[4], __m256i bytes, int channels)
{
    const __m256 first = scale_and_shift(pick(bytes, 0, channels), row[0], row[3]);

    if (channels == 1)
        return first;
    return _mm256_add_ps(first, _mm256_add_ps(_mm256_mul_ps(pick(bytes, 1, 3), row[1]),
                                              _mm256_mul_ps(pick(bytes, 2, 3), row[2])));
}

STK_SPECIALIZED int64_t map_colors(const stk_color_map *map, uint8_t *to, int out_channels,
                                   const uint8_t *from, int in_channels, int64_t pixels)
{
    __m256 matrix[3][4];
    int64_t done = 0;

    for (int row = 0; row < out_channels; row++)
        for (int column = 0; column < 4; column++)
            matrix[row][column] = _mm256_set1_ps(map->matrix[row][column]);
    for (; done + LANES + SLACK <= pixels; done += LANES) {
        const __m256i bytes = load_pixels(from + done * in_channels, in_channels);
        __m256i planes[3];

        for (int row = 0; row < out_channels; row++)
            planes[row] = round_to_byte(mix(matrix[row], bytes, in_channels));
        store_pixels(to + done * out_channels, planes, out_channels);
    }
    return done;
}

int64_t stk_map_colors_avx2(const stk_color_map *map, uint8_t *to, const uint8_t *from,
                            int64_t pixels)
{
    if (map->in_channels == 1)
        return map->out_channels == 1 ? map_colors(map, to, 1, from, 1, pixels)
                                      : map_colors(map, to, 3, from, 1, pixels);
    return map->out_channels == 1 ? map_colors(map, to, 1, from, 3, pixels)
                                  : map_colors(map, to, 3, from, 3, pixels);
}
