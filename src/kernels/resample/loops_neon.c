/* Resampling with NEON. A line's last vector overlaps the one before it, and lines shorter than a
 * vector go to the portable loops. */
#include "kernels/resample/loops.h"

#include "base/arith.h"
#include "kernels/common/vectors_neon.h"

enum { VECTOR = 16, WORDS = 8 };

STK_SPECIALIZED int16x8_t add_product(int16x8_t sum, int16x8_t values, int16x8_t weight)
{
    return vaddq_s16(sum, vqrdmulhq_s16(values, weight));
}

/* 16 bytes of one row. */
STK_SPECIALIZED void blend_row(int16x8_t *left, int16x8_t *right, const uint8_t *in, int64_t stride,
                               const stk_fixed_weight *weights, int64_t taps)
{
    *left = *right = vdupq_n_s16(0);
    for (int64_t k = 0; k < taps; k++) {
        const int16x8_t weight = vld1q_dup_s16(&weights[k].value);
        const int8x16_t centred = centre(vld1q_u8(in + k * stride));

        *left = add_product(*left, vshll_n_s8(vget_low_s8(centred), 8), weight);
        *right = add_product(*right, vshll_high_n_s8(centred, 8), weight);
    }
}

STK_SPECIALIZED void store_columns(stk_fixed_column *strip, int first_row, int16x8_t rows[WORDS])
{
    transpose_words(rows);
    for (int i = 0; i < WORDS; i++)
        vst1q_s16(&strip[i].row[first_row], rows[i]);
}

/* Makes the half of a strip that starts at `first_row`. */
STK_SPECIALIZED void blend_half(stk_fixed_column *strip, int first_row, stk_resample_lines in,
                                const stk_resample_weights *weights, int64_t taps)
{
    const uint8_t *sources[WORDS];
    const stk_fixed_weight *factors[WORDS];

    for (int i = 0; i < WORDS; i++) {
        const int64_t o = STK_MIN(first_row + i, weights->count - 1);
        sources[i] = (const uint8_t *)in.data + weights->first[o] * in.stride;
        factors[i] = weights->fixed + o * taps;
    }
    for (int64_t next = 0; next < in.width; next += VECTOR) {
        const int64_t x = STK_MIN(next, in.width - VECTOR);
        int16x8_t left[WORDS], right[WORDS];
#pragma GCC unroll 8
        for (int i = 0; i < WORDS; i++)
            blend_row(&left[i], &right[i], sources[i] + x, in.stride, factors[i], taps);
        store_columns(strip + x, first_row, left);
        store_columns(strip + x + WORDS, first_row, right);
    }
}

static void blend_rows(stk_fixed_column *strip, const stk_resample_lines *in,
                       const stk_resample_weights *weights)
{
    if (in->width < VECTOR)
        stk_resample_loops_portable.blend_rows(strip, in, weights);
    else
        for (int row = 0; row < STK_FIXED_ROWS; row += WORDS)
            STK_WITH_TAPS(weights->taps, blend_half, strip, row, *in, weights);
}

/* Makes `group` neighbouring channels, 3 at most, of each pixel. A column is two vectors. */
STK_SPECIALIZED void blend_channels(int16x8_t *out, const int16x8_t *strip, int64_t channels,
                                    int group, stk_resample_weights weights, int64_t taps)
{
    for (int64_t o = 0; o < weights.count; o++) {
        const int16x8_t *in = strip + 2 * weights.first[o] * channels;
        int16x8_t sums[2 * 3] = {0};
        for (int64_t k = 0; k < taps; k++) {
            const int16x8_t weight = vld1q_dup_s16(&weights.fixed[o * taps + k].value);
            for (int v = 0; v < 2 * group; v++)
                sums[v] = add_product(sums[v], in[2 * k * channels + v], weight);
        }
        for (int v = 0; v < 2 * group; v++)
            vst1q_s16((int16_t *)(out + 2 * o * channels + v), sums[v]);
    }
}

static void blend_columns(stk_fixed_column *out, const stk_fixed_column *strip, int64_t channels,
                          const stk_resample_weights *weights)
{
    int16x8_t *to = (int16x8_t *)out;
    const int16x8_t *from = (const int16x8_t *)strip;
    int64_t c = 0;

    for (; c + 3 <= channels; c += 3)
        STK_WITH_TAPS(weights->taps, blend_channels, to + 2 * c, from + 2 * c, channels, 3,
                      *weights);
    for (; c < channels; c++)
        STK_WITH_TAPS(weights->taps, blend_channels, to + 2 * c, from + 2 * c, channels, 1,
                      *weights);
}

STK_SPECIALIZED uint8x16_t round_column(const stk_fixed_column *column)
{
    const int8x8_t upper = vqrshrn_n_s16(vld1q_s16(column->row), 6);

    return uncentre(vqrshrn_high_n_s16(upper, vld1q_s16(column->row + WORDS), 6));
}

static void store_rows(const stk_resample_lines *out, int64_t rows, const stk_fixed_column *strip)
{
    const int64_t width = out->width;
    uint8_t *lines[STK_FIXED_ROWS];

    if (width < VECTOR) {
        stk_resample_loops_portable.store_rows(out, rows, strip);
        return;
    }
    /* The rows that a short strip lacks are copies of its last, so they can be written there. */
    for (int row = 0; row < STK_FIXED_ROWS; row++)
        lines[row] = (uint8_t *)out->data + STK_MIN(row, rows - 1) * out->stride;
    for (int64_t next = 0; next < width; next += VECTOR) {
        const int64_t x = STK_MIN(next, width - VECTOR);
        uint8x16_t pixels[VECTOR];
        for (int i = 0; i < VECTOR; i++)
            pixels[i] = round_column(strip + x + i);
        transpose_bytes(pixels);
        for (int i = 0; i < VECTOR; i++)
            vst1q_u8(lines[i] + x, pixels[i]);
    }
}

/* The compiler vectorises the two loops on floats. */

static void blend_lines(float *out, const stk_resample_lines *in,
                        const stk_resample_weights *weights)
{
    stk_resample_loops_portable.blend_lines(out, in, weights);
}

static void transpose(float *out, const float *in, int64_t rows, int64_t columns)
{
    stk_resample_loops_portable.transpose(out, in, rows, columns);
}

const stk_resample_loops stk_resample_loops_neon = {
    .blend_rows = blend_rows,
    .blend_columns = blend_columns,
    .store_rows = store_rows,
    .blend_lines = blend_lines,
    .transpose = transpose,
};
