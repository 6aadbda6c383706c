#include "kernels/pillow_resize/pillow_resize.h"

#include "base/arith.h"
#include "kernels/common/vectors_avx2.h"

#include <string.h>

enum { VECTOR = 32, TILE = 16 };

/* Each 32-bit lane gets a byte of `a` and the same byte of `b`, as two int16. */
STK_SPECIALIZED void pair_up(__m256i pairs[4], __m256i a, __m256i b)
{
    const __m256i halves[] = {_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b)};

    for (int i = 0; i < 2; i++) {
        pairs[2 * i] = _mm256_unpacklo_epi8(halves[i], _mm256_setzero_si256());
        pairs[2 * i + 1] = _mm256_unpackhi_epi8(halves[i], _mm256_setzero_si256());
    }
}

/* The same with zeros for `b`, in fewer instructions. A negative place gives a zero. */
STK_SPECIALIZED void widen(__m256i pairs[4], __m256i a)
{
    const __m256i places = _mm256_broadcastsi128_si256(_mm_setr_epi32(-256, -255, -254, -253));

    for (int i = 0; i < 4; i++)
        pairs[i] = _mm256_shuffle_epi8(a, _mm256_add_epi32(places, _mm256_set1_epi32(4 * i)));
}

/* The last bit is rounded off after packing, where that takes half as many instructions. */
STK_SPECIALIZED __m256i round_to_words(__m256i a, __m256i b)
{
    const __m256i doubled = _mm256_packs_epi32(_mm256_srai_epi32(a, STK_PILLOW_BITS - 1),
                                               _mm256_srai_epi32(b, STK_PILLOW_BITS - 1));

    return _mm256_mulhrs_epi16(doubled, _mm256_set1_epi16(1 << 14));
}

/* Taps go in pairs through each half of their weights. A lone last one is multiplied whole. */
STK_SPECIALIZED __m256i blend_vector(const uint8_t *in, int64_t stride, const stk_pillow_taps *taps,
                                     int64_t count)
{
    __m256i high[4] = {0}, low[4] = {0}, pairs[4];

    for (int64_t k = 0; k + 1 < count; k += 2) {
        const __m256i upper = broadcast_pair(taps->high + k), lower = broadcast_pair(taps->low + k);

        pair_up(pairs, load_vector(in + k * stride), load_vector(in + (k + 1) * stride));
        for (int i = 0; i < 4; i++) {
            high[i] = _mm256_add_epi32(high[i], _mm256_madd_epi16(pairs[i], upper));
            low[i] = _mm256_add_epi32(low[i], _mm256_madd_epi16(pairs[i], lower));
        }
    }
    if (count % 2) {
        const __m256i weight = _mm256_set1_epi32(taps->weights[count - 1]);

        widen(pairs, load_vector(in + (count - 1) * stride));
        for (int i = 0; i < 4; i++)
            low[i] = _mm256_add_epi32(low[i], _mm256_mullo_epi32(pairs[i], weight));
    }
    for (int i = 0; i < 4; i++)
        low[i] = _mm256_add_epi32(low[i], _mm256_slli_epi32(high[i], STK_PILLOW_LOW_BITS));
    return _mm256_packus_epi16(round_to_words(low[0], low[1]), round_to_words(low[2], low[3]));
}

/* The last vector overlaps the one before it. */
STK_SPECIALIZED void blend_row(uint8_t *restrict out, const uint8_t *in, int64_t stride,
                               int64_t length, const stk_pillow_taps *taps, int64_t count)
{
    for (int64_t next = 0; next < length; next += VECTOR) {
        const int64_t x = STK_MIN(next, length - VECTOR);

        store_vector(out + x, blend_vector(in + x, stride, taps, count));
    }
}

static void blend(stk_byte_rows out, stk_byte_rows in, const stk_pillow_taps *table)
{
    if (out.length < VECTOR) {
        stk_pillow_loops_portable.blend(out, in, table);
        return;
    }
    for (int64_t y = 0; y < out.count; y++) {
        const stk_pillow_taps taps = table[y];
        const uint8_t *from = in.data + taps.first * in.stride;
        uint8_t *to = out.data + y * out.stride;

        if (taps.count == 2)
            blend_row(to, from, in.stride, out.length, &taps, 2);
        else if (taps.count == 3)
            blend_row(to, from, in.stride, out.length, &taps, 3);
        else if (taps.count == 4)
            blend_row(to, from, in.stride, out.length, &taps, 4);
        else if (taps.count == 1 && taps.weights[0] == 1 << STK_PILLOW_BITS)
            memcpy(to, from, (size_t)out.length);
        else
            blend_row(to, from, in.stride, out.length, &taps, taps.count);
    }
}

/* Eight rows of 16 bytes in each lane become eight pairs of columns. */
STK_SPECIALIZED void transpose_eight(__m256i v[8], const uint8_t *in, int64_t stride, int64_t lower)
{
    for (int i = 0; i < 8; i++)
        v[i] = _mm256_loadu2_m128i((const __m128i *)(in + (i + lower) * stride),
                                   (const __m128i *)(in + i * stride));
    for (int round = 0; round < 3; round++)
        INTERLEAVE(v, 8);
}

STK_SPECIALIZED void store_column(uint8_t *out, int64_t lower, __m256i column)
{
    if (lower == TILE)
        store_vector(out, column);
    else
        _mm256_storeu2_m128i((__m128i *)(out + lower), (__m128i *)out, column);
}

/* A tile in each lane, the second of which starts `lower` rows below the first. */
STK_SPECIALIZED void transpose_tiles(uint8_t *out, int64_t out_stride, const uint8_t *in,
                                     int64_t stride, int64_t lower)
{
    __m256i top[8], bottom[8];

    transpose_eight(top, in, stride, lower);
    transpose_eight(bottom, in + 8 * stride, stride, lower);
    for (int i = 0; i < 8; i++) {
        store_column(out + 2 * i * out_stride, lower, _mm256_unpacklo_epi64(top[i], bottom[i]));
        store_column(out + (2 * i + 1) * out_stride, lower,
                     _mm256_unpackhi_epi64(top[i], bottom[i]));
    }
}

/* The last tiles overlap those before them. */
STK_SPECIALIZED void transpose_with(uint8_t *out, int64_t out_stride, stk_byte_rows in,
                                    int64_t lower)
{
    for (int64_t row = 0; row < in.count; row += 2 * TILE)
        for (int64_t column = 0; column < in.length; column += TILE) {
            const int64_t y = STK_MIN(row, in.count - TILE - lower);
            const int64_t x = STK_MIN(column, in.length - TILE);

            transpose_tiles(out + x * out_stride + y, out_stride, in.data + y * in.stride + x,
                            in.stride, lower);
        }
}

static void transpose(uint8_t *out, int64_t out_stride, stk_byte_rows in)
{
    if (in.count < TILE || in.length < TILE)
        stk_pillow_loops_portable.transpose(out, out_stride, in);
    else if (in.count < 2 * TILE)
        transpose_with(out, out_stride, in, in.count - TILE);
    else
        transpose_with(out, out_stride, in, TILE);
}

const stk_pillow_loops stk_pillow_loops_avx2 = {.blend = blend, .transpose = transpose};
