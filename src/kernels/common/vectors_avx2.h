/* What several AVX2 kernels do to vectors. */
#ifndef STK_KERNELS_COMMON_VECTORS_AVX2_H
#define STK_KERNELS_COMMON_VECTORS_AVX2_H

#include "os/simd.h"

#include <immintrin.h>
#include <string.h>

/* Added before truncating, it rounds halves away from zero, and nothing else wrongly. */
#define ALMOST_HALF 0x1.fffffep-2f

STK_SPECIALIZED __m256i load_vector(const void *from)
{
    return _mm256_loadu_si256(from);
}

STK_SPECIALIZED void store_vector(void *to, __m256i value)
{
    _mm256_storeu_si256(to, value);
}

/* Puts two int16 in each 32-bit lane. */
STK_SPECIALIZED __m256i broadcast_pair(const void *pair)
{
    int32_t both;
    memcpy(&both, pair, sizeof both);
    return _mm256_set1_epi32(both);
}

/* Rounds as stk_convert() does. NaN and what is too low stay negative, for packing to clamp. */
STK_SPECIALIZED __m256i round_to_byte(__m256 x)
{
    const __m256 raised = _mm256_add_ps(x, _mm256_set1_ps(ALMOST_HALF));
    return _mm256_cvttps_epi32(_mm256_min_ps(_mm256_set1_ps(UINT8_MAX), raised));
}

/* Interleaves vectors i and i + 4 into 2i and 2i + 1, in each half. Number each element by its
 * vector, then its place: this rotates that number left by a bit, so some rounds transpose. */
#define INTERLEAVE(v, bits)                                                                        \
    do {                                                                                           \
        __m256i before[8];                                                                         \
        for (int i = 0; i < 8; i++)                                                                \
            before[i] = (v)[i];                                                                    \
        for (int i = 0; i < 4; i++) {                                                              \
            (v)[2 * i] = _mm256_unpacklo_epi##bits(before[i], before[i + 4]);                      \
            (v)[2 * i + 1] = _mm256_unpackhi_epi##bits(before[i], before[i + 4]);                  \
        }                                                                                          \
    } while (0)

#endif
