/* RGB pixels a block at a time, with a plane for each channel, so that loops over them vectorise.
 * Compilers part and join the channels poorly, so AVX2 has its own code for that. */
#ifndef STK_KERNELS_COLOR_RGB_BLOCK_H
#define STK_KERNELS_COLOR_RGB_BLOCK_H

#include "kernels/color/truncate.h"
#include "os/simd.h"

enum { BLOCK = 256 };

typedef struct {
    uint8_t red[BLOCK], green[BLOCK], blue[BLOCK];
} rgb_block;

#ifdef __AVX2__
#include <immintrin.h>

/* Each half of three vectors has 16 pixels. Byte j of vector k is of channel (j + k) % 3, so a
 * blend of the three gathers one channel, and a shuffle puts it in order. */
enum { GROUP = 32 };

#define FOR_EACH_BYTE(f, c)                                                                        \
    _mm256_broadcastsi128_si256(_mm_setr_epi8(                                                     \
        f(0, c), f(1, c), f(2, c), f(3, c), f(4, c), f(5, c), f(6, c), f(7, c), f(8, c), f(9, c),  \
        f(10, c), f(11, c), f(12, c), f(13, c), f(14, c), f(15, c)))
#define IS_RESIDUE(j, residue) ((j) % 3 == (residue) % 3 ? -1 : 0)
#define PLACE_OF_PIXEL(pixel, channel) (char)((3 * (pixel) + (channel)) % 16)
#define PIXEL_AT_PLACE(j, channel) (char)(11 * ((j) + 16 - (channel)) % 16) /* 3 * 11 % 16 is 1 */

/* Bytes from `a`, but from `b` and `c` at the places with these remainders. */
STK_SPECIALIZED __m256i weave(__m256i a, __m256i b, int b_residue, __m256i c, int c_residue)
{
    return _mm256_blendv_epi8(_mm256_blendv_epi8(a, b, FOR_EACH_BYTE(IS_RESIDUE, b_residue)), c,
                              FOR_EACH_BYTE(IS_RESIDUE, c_residue));
}

STK_SPECIALIZED void split_group(uint8_t *const planes[3], int64_t at, const uint8_t *bytes)
{
    const __m128i *halves = (const __m128i *)(bytes + 3 * at);
    const __m256i a = _mm256_loadu2_m128i(halves + 3, halves);
    const __m256i b = _mm256_loadu2_m128i(halves + 4, halves + 1);
    const __m256i c = _mm256_loadu2_m128i(halves + 5, halves + 2);

#pragma GCC unroll 3
    for (int channel = 0; channel < 3; channel++)
        _mm256_storeu_si256((__m256i *)(planes[channel] + at),
                            _mm256_shuffle_epi8(weave(a, b, channel + 2, c, channel + 1),
                                                FOR_EACH_BYTE(PLACE_OF_PIXEL, channel)));
}

STK_SPECIALIZED __m256i spread(__m256i plane, int channel)
{
    return _mm256_shuffle_epi8(plane, FOR_EACH_BYTE(PIXEL_AT_PLACE, channel));
}

STK_SPECIALIZED void join_vectors(uint8_t *bytes, __m256i first, __m256i second, __m256i third)
{
    const __m256i red = spread(first, 0), green = spread(second, 1), blue = spread(third, 2);
    __m128i *halves = (__m128i *)bytes;

#pragma GCC unroll 3
    for (int k = 0; k < 3; k++)
        _mm256_storeu2_m128i(halves + 3 + k, halves + k, weave(red, green, 4 - k, blue, 5 - k));
}

STK_SPECIALIZED void join_group(uint8_t *bytes, const rgb_block *rgb, int64_t at)
{
    join_vectors(bytes + 3 * at, _mm256_loadu_si256((const __m256i *)(rgb->red + at)),
                 _mm256_loadu_si256((const __m256i *)(rgb->green + at)),
                 _mm256_loadu_si256((const __m256i *)(rgb->blue + at)));
}
#endif

STK_SPECIALIZED void split_rgb(rgb_block *restrict rgb, const uint8_t *restrict bytes, int count)
{
    int64_t i = 0;

#ifdef __AVX2__
    for (; i + GROUP <= count; i += GROUP)
        split_group((uint8_t *const[]){rgb->red, rgb->green, rgb->blue}, i, bytes);
#endif
    for (; i < count; i++) {
        rgb->red[i] = bytes[3 * i];
        rgb->green[i] = bytes[3 * i + 1];
        rgb->blue[i] = bytes[3 * i + 2];
    }
}

STK_SPECIALIZED void join_rgb(uint8_t *restrict bytes, const rgb_block *restrict rgb, int count)
{
    int64_t i = 0;

#ifdef __AVX2__
    for (; i + GROUP <= count; i += GROUP)
        join_group(bytes, rgb, i);
#endif
    for (; i < count; i++) {
        bytes[3 * i] = rgb->red[i];
        bytes[3 * i + 1] = rgb->green[i];
        bytes[3 * i + 2] = rgb->blue[i];
    }
}

/* The vector code saturates as it narrows, which compilers do not think of. */
STK_SPECIALIZED void narrow(uint8_t *restrict to, const float *restrict from, int count)
{
    int i = 0;

#ifdef __AVX2__
    const __m256 most = _mm256_set1_ps(255);
    for (; i + GROUP <= count; i += GROUP) {
        __m256i words[4];
        for (int k = 0; k < 4; k++)
            words[k] = _mm256_cvttps_epi32(_mm256_min_ps(_mm256_loadu_ps(from + i + 8 * k), most));
        const __m256i bytes = _mm256_packus_epi16(_mm256_packs_epi32(words[0], words[1]),
                                                  _mm256_packs_epi32(words[2], words[3]));
        const __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
        _mm256_storeu_si256((__m256i *)(to + i), _mm256_permutevar8x32_epi32(bytes, order));
    }
#endif
    for (; i < count; i++)
        to[i] = stk_truncate_to_byte(from[i]);
}

STK_SPECIALIZED void widen(float *restrict to, const uint8_t *restrict from, int count)
{
    int i = 0;

#ifdef __AVX2__
    for (; i + 8 <= count; i += 8)
        _mm256_storeu_ps(to + i,
                         _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadu_si64(from + i))));
#endif
    for (; i < count; i++)
        to[i] = from[i];
}

/* The same block, as floats. */
typedef struct {
    float red[BLOCK], green[BLOCK], blue[BLOCK];
} float_block;

STK_SPECIALIZED void load_floats(float_block *to, const uint8_t *bytes, int count)
{
    rgb_block rgb = {0};

    split_rgb(&rgb, bytes, count);
    widen(to->red, rgb.red, count);
    widen(to->green, rgb.green, count);
    widen(to->blue, rgb.blue, count);
}

STK_SPECIALIZED void store_floats(uint8_t *bytes, const float_block *from, int count)
{
    rgb_block rgb = {0};

    narrow(rgb.red, from->red, count);
    narrow(rgb.green, from->green, count);
    narrow(rgb.blue, from->blue, count);
    join_rgb(bytes, &rgb, count);
}

#endif
