#include "kernels/common/vectors_avx2.h"

typedef struct {
    __m256i shuffle;
    __m256 mean, factor;
} recipe;

enum { HAS_STREAMING_STORES = 1 };

#include "kernels/normalize/loops.h"

#define EACH_LANE(X) X(0), X(1), X(2), X(3), X(4), X(5), X(6), X(7)
#define FORWARDS(lane) source_of(f, false, vector, lane)
#define BACKWARDS(lane) source_of(f, true, vector, lane)
#define MEAN(lane) job->mean[channel_of(f, vector, lane)]
#define FACTOR(lane) job->factor[channel_of(f, vector, lane)]

STK_SPECIALIZED recipe make_recipe(const stk_normalization *job, form f, int vector)
{
    return (recipe){
        .shuffle = job->in.pixel_stride < 0 ? _mm256_setr_epi32(EACH_LANE(BACKWARDS))
                                            : _mm256_setr_epi32(EACH_LANE(FORWARDS)),
        .mean = _mm256_setr_ps(EACH_LANE(MEAN)),
        .factor = _mm256_setr_ps(EACH_LANE(FACTOR)),
    };
}

/* A channel of eight RGB pixels falls into eight different lanes of their three vectors. */
STK_SPECIALIZED __m256 blend_channel(const float *from, int channel)
{
    enum { LANES_036 = 0x49, LANES_147 = 0x92, LANES_25 = 0x24 };
    const __m256 a = _mm256_loadu_ps(from), b = _mm256_loadu_ps(from + STEP),
                 c = _mm256_loadu_ps(from + 2 * STEP);

    if (channel == 0)
        return _mm256_blend_ps(_mm256_blend_ps(a, b, LANES_147), c, LANES_25);
    if (channel == 1)
        return _mm256_blend_ps(_mm256_blend_ps(a, b, LANES_25), c, LANES_036);
    return _mm256_blend_ps(_mm256_blend_ps(a, b, LANES_036), c, LANES_147);
}

/* `early` has the output's first four pixels, and `late` the others. */
STK_SPECIALIZED __m256i load_rgb_bytes(form f, int vector, const char *early, const char *late)
{
    const __m128i first = _mm_loadu_si128((const __m128i *)early);
    const __m128i second = _mm_loadu_si128((const __m128i *)late);

    if (f == RGB_BYTES_TO_PLANES || (f == RGB_BYTES_TO_RGB && vector == 1))
        return _mm256_set_m128i(second, first);
    return _mm256_broadcastsi128_si256(vector < 2 ? first : second);
}

STK_SPECIALIZED __m256 load(form f, int vector, const char *from, int early, __m256i shuffle)
{
    if (f == FLOATS_TO_PLANE)
        return _mm256_permutevar8x32_ps(_mm256_loadu_ps((const float *)from), shuffle);
    if (f == RGB_FLOATS_TO_PLANES)
        return _mm256_permutevar8x32_ps(blend_channel((const float *)from, vector), shuffle);

    const __m256i bytes = f == BYTES_TO_PLANE
                              ? _mm256_broadcastq_epi64(_mm_loadl_epi64((const __m128i *)from))
                              : load_rgb_bytes(f, vector, from + early, from + (8 - early));
    return _mm256_cvtepi32_ps(_mm256_shuffle_epi8(bytes, shuffle));
}

/* Rounds and saturates as stk_convert() does. */
STK_SPECIALIZED __m128i to_bytes(__m256 values, bool is_signed)
{
    const __m256 numbers = _mm256_and_ps(values, _mm256_cmp_ps(values, values, _CMP_ORD_Q));
    const __m256 capped = _mm256_min_ps(numbers, _mm256_set1_ps(UINT8_MAX));
    const __m256 sign = _mm256_and_ps(capped, _mm256_set1_ps(-0.0f));
    const __m256 almost_half = _mm256_or_ps(sign, _mm256_set1_ps(ALMOST_HALF));
    const __m256i whole = _mm256_cvttps_epi32(_mm256_add_ps(capped, almost_half));
    const __m128i words =
        _mm_packs_epi32(_mm256_castsi256_si128(whole), _mm256_extracti128_si256(whole, 1));

    return is_signed ? _mm_packs_epi16(words, words) : _mm_packus_epi16(words, words);
}

STK_SPECIALIZED void store(char *to, __m256 values, stk_type type, bool stream)
{
    if (type == STK_FLOAT32 && stream)
        _mm256_stream_ps((float *)to, values);
    else if (type == STK_FLOAT32)
        _mm256_storeu_ps((float *)to, values);
    else if (type == STK_FLOAT16 && stream)
        _mm_stream_si128((__m128i *)to, _mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
    else if (type == STK_FLOAT16)
        _mm_storeu_si128((__m128i *)to, _mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
    else
        _mm_storel_epi64((__m128i *)to, to_bytes(values, type == STK_INT8));
}

STK_SPECIALIZED void step(form f, stk_type type, bool stream, const recipe *recipes,
                          const char *from, int early, char *to, int64_t vector_stride)
{
    __m256 values[MOST_VECTORS];

    /* All loads come first: a store might alias them, which would keep them from being shared. */
    for (int v = 0; v < vectors_per_step(f); v++)
        values[v] = load(f, v, from, early, recipes[v].shuffle);
    for (int v = 0; v < vectors_per_step(f); v++)
        store(to + v * vector_stride,
              _mm256_mul_ps(_mm256_sub_ps(values[v], recipes[v].mean), recipes[v].factor), type,
              stream);
}

STK_SPECIALIZED void finish_streaming(void)
{
    _mm_sfence();
}

bool stk_normalize_avx2(const stk_normalization *job)
{
    return normalize_common_form(job);
}
