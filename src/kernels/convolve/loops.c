#include "kernels/convolve/loops.h"

#include "base/arith.h"
#include "kernels/convert/convert.h"

#include <math.h>

enum { BLOCK = 256 };

static void widen_real(void *line, const uint8_t *bytes, int64_t length)
{
    stk_convert(line, STK_FLOAT32, bytes, STK_UINT8, length);
}

static void sum_real_part(float *restrict sums, const stk_filter_taps *taps, int64_t start,
                          int64_t length)
{
    for (int64_t k = 0; k < taps->count; k++) {
        const float *line = (const float *)taps->lines[k] + start;
        const float weight = taps->weights[k].real;

        for (int64_t i = 0; i < length; i++)
            sums[i] = k == 0 ? weight * line[i] : sums[i] + weight * line[i];
    }
}

static void sum_real(void *out, const stk_filter_taps *taps, int64_t length)
{
    sum_real_part(out, taps, 0, length);
}

static void sum_real_to_bytes(void *out, const stk_filter_taps *taps, int64_t length)
{
    for (int64_t start = 0; start < length; start += BLOCK) {
        const int64_t count = STK_MIN(length - start, BLOCK);
        float sums[BLOCK];

        sum_real_part(sums, taps, start, count);
        stk_convert((uint8_t *)out + start, STK_UINT8, sums, STK_FLOAT32, count);
    }
}

static void widen_fixed(void *line, const uint8_t *bytes, int64_t length)
{
    for (int64_t i = 0; i < length; i++)
        ((int16_t *)line)[i] = (int16_t)(bytes[i] << STK_LINE_BITS);
}

static void sum_fixed_part(int16_t *restrict sums, const stk_filter_taps *taps, int64_t start,
                           int64_t length)
{
    for (int64_t i = 0; i < length; i++)
        sums[i] = 0;
    for (int64_t k = 0; k <= taps->count / 2; k++) {
        const int16_t *a = (const int16_t *)taps->lines[k] + start;
        const int16_t *b = (const int16_t *)taps->lines[taps->count - 1 - k] + start;
        const int16_t weight = taps->weights[k].fixed[0];

        for (int64_t i = 0; i < length; i++)
            sums[i] += (int16_t)(((int16_t)(a[i] + b[i]) * weight + (1 << 14)) >> 15);
    }
}

static void sum_fixed(void *out, const stk_filter_taps *taps, int64_t length)
{
    sum_fixed_part(out, taps, 0, length);
}

static void sum_fixed_to_bytes(void *out, const stk_filter_taps *taps, int64_t length)
{
    for (int64_t start = 0; start < length; start += BLOCK) {
        const int64_t count = STK_MIN(length - start, BLOCK);
        int16_t sums[BLOCK];

        sum_fixed_part(sums, taps, start, count);
        for (int64_t i = 0; i < count; i++) {
            const int rounded = (sums[i] + (1 << (STK_LINE_BITS - 1))) >> STK_LINE_BITS;
            ((uint8_t *)out)[start + i] = (uint8_t)STK_CLAMP(rounded, 0, UINT8_MAX);
        }
    }
}

void stk_set_real_weights(const stk_filter_taps *taps, const float *weights)
{
    for (int64_t k = 0; k < taps->count; k++)
        taps->weights[k].real = weights[k];
}

/* The middle weight takes up the others' rounding errors. */
void stk_set_fixed_weights(const stk_filter_taps *taps, const float *weights)
{
    int16_t left = 1 << 14;

    for (int64_t k = 0; k < taps->count / 2; k++) {
        const int16_t weight = (int16_t)lrintf(weights[k] * (1 << 15));
        taps->weights[k] = (stk_tap_weight){.fixed = {weight, weight}};
        left -= weight;
    }
    taps->weights[taps->count / 2] = (stk_tap_weight){.fixed = {left, left}};
}

const stk_convolve_loops stk_convolve_loops_portable = {
    .real = {widen_real, sum_real, sum_real_to_bytes},
    .fixed = {widen_fixed, sum_fixed, sum_fixed_to_bytes},
};

const stk_convolve_loops *stk_convolve_loops_for(stk_simd level)
{
    return STK_IF_AVX2(level, &stk_convolve_loops_avx2, &stk_convolve_loops_portable);
}
