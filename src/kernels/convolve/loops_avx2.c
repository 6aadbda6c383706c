/* Each loop makes a block of several vectors at a time, to spread the cost of fetching a tap. The
 * last block of a line overlaps the one before it. */
#include "kernels/convolve/loops.h"

#include "base/arith.h"
#include "kernels/common/vectors_avx2.h"

#define EACH_BLOCK(at, length, block)                                                              \
    for (int64_t next = 0, at; (at) = STK_MIN(next, (length) - (block)), next < (length);          \
         next += (block))

enum { REAL_LANES = 8, FIXED_LANES = 16, MOST_VECTORS = 12 };

static const stk_convolve_loops *const portable = &stk_convolve_loops_portable;

static void widen_real(void *line, const uint8_t *bytes, int64_t length)
{
    if (length < 2 * REAL_LANES) {
        portable->real.widen(line, bytes, length);
        return;
    }
    EACH_BLOCK(at, length, 2 * REAL_LANES)
    {
        for (int i = 0; i < 2 * REAL_LANES; i += REAL_LANES) {
            const __m256i wide = _mm256_cvtepu8_epi32(_mm_loadu_si64(bytes + at + i));
            _mm256_storeu_ps((float *)line + at + i, _mm256_cvtepi32_ps(wide));
        }
    }
}

/* Stores two vectors, or four. */
STK_SPECIALIZED void store_real_as_bytes(uint8_t *out, const __m256 *sums, int vectors)
{
    const __m256i low = _mm256_packs_epi32(round_to_byte(sums[0]), round_to_byte(sums[1]));
    const __m256i high =
        vectors == 2 ? low : _mm256_packs_epi32(round_to_byte(sums[2]), round_to_byte(sums[3]));
    const __m256i bytes = _mm256_permutevar8x32_epi32(_mm256_packus_epi16(low, high),
                                                      _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    if (vectors == 2)
        _mm_storeu_si128((__m128i *)out, _mm256_castsi256_si128(bytes));
    else
        store_vector(out, bytes);
}

STK_SPECIALIZED void sum_real_blocks(void *out, stk_filter_taps taps, int64_t length, int vectors,
                                     bool to_bytes)
{
    EACH_BLOCK(at, length, vectors * REAL_LANES)
    {
        const float *line = (const float *)taps.lines[0] + at;
        __m256 weight = _mm256_set1_ps(taps.weights[0].real), sums[MOST_VECTORS];

        for (int v = 0; v < vectors; v++)
            sums[v] = _mm256_mul_ps(weight, _mm256_loadu_ps(line + v * REAL_LANES));
        for (int64_t k = 1; k < taps.count; k++) {
            line = (const float *)taps.lines[k] + at;
            weight = _mm256_set1_ps(taps.weights[k].real);
            for (int v = 0; v < vectors; v++)
                sums[v] = _mm256_add_ps(
                    sums[v], _mm256_mul_ps(weight, _mm256_loadu_ps(line + v * REAL_LANES)));
        }
        for (int v = 0; to_bytes && v < vectors; v += 4)
            store_real_as_bytes((uint8_t *)out + at + v * REAL_LANES, sums + v, vectors);
        for (int v = 0; !to_bytes && v < vectors; v++)
            _mm256_storeu_ps((float *)out + at + v * REAL_LANES, sums[v]);
    }
}

static void widen_fixed(void *line, const uint8_t *bytes, int64_t length)
{
    if (length < FIXED_LANES) {
        portable->fixed.widen(line, bytes, length);
        return;
    }
    EACH_BLOCK(at, length, FIXED_LANES)
    {
        const __m256i wide = _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)(bytes + at)));
        store_vector((int16_t *)line + at, _mm256_slli_epi16(wide, STK_LINE_BITS));
    }
}

/* Stores one vector, or two. */
STK_SPECIALIZED void store_fixed_as_bytes(uint8_t *out, const __m256i *sums, int vectors)
{
    const __m256i unit = _mm256_set1_epi16(1 << (15 - STK_LINE_BITS));
    const __m256i low = _mm256_mulhrs_epi16(sums[0], unit);
    const __m256i high = vectors == 1 ? low : _mm256_mulhrs_epi16(sums[1], unit);
    const __m256i bytes =
        _mm256_permute4x64_epi64(_mm256_packus_epi16(low, high), _MM_SHUFFLE(3, 1, 2, 0));

    if (vectors == 1)
        _mm_storeu_si128((__m128i *)out, _mm256_castsi256_si128(bytes));
    else
        store_vector(out, bytes);
}

STK_SPECIALIZED void sum_fixed_blocks(void *out, stk_filter_taps taps, int64_t length, int vectors,
                                      bool to_bytes)
{
    EACH_BLOCK(at, length, vectors * FIXED_LANES)
    {
        __m256i sums[MOST_VECTORS];

        for (int v = 0; v < vectors; v++)
            sums[v] = _mm256_setzero_si256();
        for (int64_t k = 0, twin = taps.count - 1; k <= twin; k++, twin--) {
            const __m256i *a = (const __m256i *)((const int16_t *)taps.lines[k] + at);
            const __m256i *b = (const __m256i *)((const int16_t *)taps.lines[twin] + at);
            const __m256i weight = _mm256_broadcastd_epi32(_mm_loadu_si32(taps.weights + k));

            for (int v = 0; v < vectors; v++) {
                const __m256i pair = _mm256_add_epi16(load_vector(a + v), load_vector(b + v));
                sums[v] = _mm256_add_epi16(sums[v], _mm256_mulhrs_epi16(pair, weight));
            }
        }
        for (int v = 0; to_bytes && v < vectors; v += 2)
            store_fixed_as_bytes((uint8_t *)out + at + v * FIXED_LANES, sums + v, vectors);
        for (int v = 0; !to_bytes && v < vectors; v++)
            store_vector((__m256i *)((int16_t *)out + at) + v, sums[v]);
    }
}

/* Takes blocks of 96, 32 or 16 elements, whichever is the largest to fit. */
#define DEFINE_SUM(name, kind, loop, lanes, to_bytes)                                              \
    static void name(void *out, const stk_filter_taps *taps, int64_t length)                       \
    {                                                                                              \
        if (length >= 96)                                                                          \
            sum_##kind##_blocks(out, *taps, length, 96 / (lanes), to_bytes);                       \
        else if (length >= 32)                                                                     \
            sum_##kind##_blocks(out, *taps, length, 32 / (lanes), to_bytes);                       \
        else if (length >= 16)                                                                     \
            sum_##kind##_blocks(out, *taps, length, 16 / (lanes), to_bytes);                       \
        else                                                                                       \
            portable->kind.loop(out, taps, length);                                                \
    }

DEFINE_SUM(sum_real, real, sum, REAL_LANES, false)
DEFINE_SUM(sum_real_to_bytes, real, sum_to_bytes, REAL_LANES, true)
DEFINE_SUM(sum_fixed, fixed, sum, FIXED_LANES, false)
DEFINE_SUM(sum_fixed_to_bytes, fixed, sum_to_bytes, FIXED_LANES, true)

const stk_convolve_loops stk_convolve_loops_avx2 = {
    .real = {widen_real, sum_real, sum_real_to_bytes},
    .fixed = {widen_fixed, sum_fixed, sum_fixed_to_bytes},
};
