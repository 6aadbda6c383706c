#include "kernels/noise/loops.h"

#include <immintrin.h>

enum { BLOCKS = STK_NOISE_CHUNK / 4, LANES = 4, AT_ONCE = 4, ROUNDS = 10 };

/* Four blocks of stk_philox(). Each word is the low half of a 64-bit lane; the rest is ignored. */
typedef struct {
    __m256i a, b, c, d;
} philox;

static inline __m256i high(__m256i x)
{
    return _mm256_shuffle_epi32(x, _MM_SHUFFLE(3, 3, 1, 1));
}

static inline philox start(uint64_t block, uint64_t ticket)
{
    /* In the order that store() undoes. */
    const __m256i counters =
        _mm256_add_epi64(_mm256_set1_epi64x((int64_t)block), _mm256_setr_epi64x(0, 2, 1, 3));
    const __m256i tickets = _mm256_set1_epi64x((int64_t)ticket);

    return (philox){counters, high(counters), tickets, high(tickets)};
}

static inline philox advance(philox x, __m256i keys)
{
    const __m256i p = _mm256_mul_epu32(x.a, _mm256_set1_epi64x(0xD2511F53));
    const __m256i q = _mm256_mul_epu32(x.c, _mm256_set1_epi64x(0xCD9E8D57));

    return (philox){_mm256_xor_si256(high(q), _mm256_xor_si256(x.b, keys)), q,
                    _mm256_xor_si256(high(p), _mm256_xor_si256(x.d, high(keys))), p};
}

static inline void store(uint32_t *words, philox x)
{
    const __m256i ab = _mm256_blend_epi32(x.a, _mm256_slli_epi64(x.b, 32), 0xAA);
    const __m256i cd = _mm256_blend_epi32(x.c, _mm256_slli_epi64(x.d, 32), 0xAA);

    _mm256_storeu_si256((__m256i *)words, _mm256_unpacklo_epi64(ab, cd));
    _mm256_storeu_si256((__m256i *)words + 1, _mm256_unpackhi_epi64(ab, cd));
}

static void make_bits(uint32_t *words, const stk_random *stream, uint64_t chunk)
{
    const __m256i key_steps = _mm256_set1_epi64x((int64_t)UINT64_C(0xBB67AE859E3779B9));

    for (uint64_t block = 0; block < BLOCKS; block += AT_ONCE * LANES) {
        __m256i keys = _mm256_set1_epi64x((int64_t)stream->key);
        philox x[AT_ONCE]; /* several, to hide the latency of a round */

        for (uint64_t i = 0; i < AT_ONCE; i++)
            x[i] = start(chunk * BLOCKS + block + i * LANES, stream->ticket);
        for (int round = 0; round < ROUNDS; round++, keys = _mm256_add_epi32(keys, key_steps))
            for (int i = 0; i < AT_ONCE; i++)
                x[i] = advance(x[i], keys);
        for (uint64_t i = 0; i < AT_ONCE; i++)
            store(words + 4 * (block + i * LANES), x[i]);
    }
}

const stk_noise_kernels stk_noise_kernels_avx2 = {make_bits, make_normals, make_poissons};
