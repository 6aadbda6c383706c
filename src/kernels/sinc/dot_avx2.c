#include "kernels/sinc/dot.h"

#include "base/arith.h"
#include "os/simd.h"

#include <immintrin.h>

enum { GROUP = 4 }; /* outputs at a time, which share the work of adding up their lanes */

static inline __m128 add_lanes(const __m256 sums[GROUP])
{
    const __m256 halves =
        _mm256_hadd_ps(_mm256_hadd_ps(sums[0], sums[1]), _mm256_hadd_ps(sums[2], sums[3]));

    return _mm_add_ps(_mm256_castps256_ps128(halves), _mm256_extractf128_ps(halves, 1));
}

/* A group of fewer than GROUP outputs computes its last again. */
STK_SPECIALIZED void dot_group(float *restrict out, int64_t out_stride, const float *samples,
                               const stk_sinc_filter *filter, const stk_sinc_places *places,
                               int first, int count)
{
    const float *from[GROUP], *rows[GROUP];
    __m256 blends[GROUP], sums[GROUP];
    float results[GROUP];

    for (int k = 0; k < GROUP; k++) {
        const int i = first + STK_MIN(k, count - 1);
        from[k] = samples + places->sample[i];
        rows[k] = filter->table + places->row[i];
        blends[k] = _mm256_set1_ps(places->blend[i]);
        sums[k] = _mm256_setzero_ps();
    }
    for (int64_t tap = 0; tap < filter->taps; tap += STK_SINC_LANES) {
        for (int k = 0; k < GROUP; k++) {
            const float *row = rows[k] + 2 * tap;
            const __m256 change = _mm256_mul_ps(blends[k], _mm256_loadu_ps(row + STK_SINC_LANES));
            const __m256 weights = _mm256_add_ps(_mm256_loadu_ps(row), change);
            sums[k] =
                _mm256_add_ps(sums[k], _mm256_mul_ps(weights, _mm256_loadu_ps(from[k] + tap)));
        }
    }
    if (out_stride == 1 && count == GROUP) {
        _mm_storeu_ps(out + first, add_lanes(sums));
        return;
    }
    _mm_storeu_ps(results, add_lanes(sums));
    for (int k = 0; k < count; k++)
        out[(first + k) * out_stride] = results[k];
}

void stk_sinc_dots_avx2(float *restrict out, int64_t out_stride, const float *samples,
                        const stk_sinc_filter *filter, const stk_sinc_places *places)
{
    const stk_sinc_filter own = *filter; /* which stores of vectors cannot alias */
    const int count = places->count;
    int first = 0;

    for (; first + GROUP <= count; first += GROUP)
        dot_group(out, out_stride, samples, &own, places, first, GROUP);
    if (first < count)
        dot_group(out, out_stride, samples, &own, places, first, count - first);
}
