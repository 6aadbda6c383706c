/* The portable loops, which define the results. They are shaped for the compiler to vectorise. */
#include "kernels/resample/loops.h"

#include "base/arith.h"

/* Elements of a line whose sums stay in the first-level cache while the taps pass over them. */
enum { BLOCK = 256 };

static int16_t product(int16_t a, int16_t b)
{
    return (int16_t)((((a * b) >> 14) + 1) >> 1);
}

static void blend_row(int16_t *restrict sums, const uint8_t *restrict in, int64_t stride,
                      int64_t count, const stk_fixed_weight *weights, int64_t taps)
{
    for (int64_t i = 0; i < count; i++)
        sums[i] = 0;
    for (int64_t k = 0; k < taps; k++) {
        const uint8_t *line = in + k * stride;
        const int16_t weight = weights[k].value;
        for (int64_t i = 0; i < count; i++)
            sums[i] = (int16_t)(sums[i] + product((int16_t)((line[i] - 128) * 256), weight));
    }
}

static void blend_rows(stk_fixed_column *strip, const stk_resample_lines *in,
                       const stk_resample_weights *weights)
{
    for (int64_t x = 0; x < in->width; x += BLOCK) {
        const int64_t count = STK_MIN(in->width - x, BLOCK);
        int16_t sums[STK_FIXED_ROWS][BLOCK];

        for (int row = 0; row < STK_FIXED_ROWS; row++) {
            const int64_t o = STK_MIN(row, weights->count - 1);
            blend_row(sums[row], (const uint8_t *)in->data + weights->first[o] * in->stride + x,
                      in->stride, count, weights->fixed + o * weights->taps, weights->taps);
        }
        for (int64_t i = 0; i < count; i++)
            for (int row = 0; row < STK_FIXED_ROWS; row++)
                strip[x + i].row[row] = sums[row][i];
    }
}

static void blend_columns(stk_fixed_column *out, const stk_fixed_column *strip, int64_t channels,
                          const stk_resample_weights *weights)
{
    for (int64_t o = 0; o < weights->count; o++)
        for (int64_t c = 0; c < channels; c++) {
            stk_fixed_column sum = {{0}};
            for (int64_t k = 0; k < weights->taps; k++) {
                const int16_t *in = strip[(weights->first[o] + k) * channels + c].row;
                const int16_t weight = weights->fixed[o * weights->taps + k].value;
#pragma GCC unroll 1 /* unrolled, it would not be vectorised */
                for (int row = 0; row < STK_FIXED_ROWS; row++)
                    sum.row[row] = (int16_t)(sum.row[row] + product(in[row], weight));
            }
            out[o * channels + c] = sum;
        }
}

static void store_rows(const stk_resample_lines *out, int64_t rows, const stk_fixed_column *strip)
{
    const int64_t width = out->width;

    for (int64_t row = 0; row < rows; row++) {
        uint8_t *line = (uint8_t *)out->data + row * out->stride;
        for (int64_t x = 0; x < width; x++) {
            const int pixel = ((strip[x].row[row] + 32) >> 6) + 128;
            line[x] = (uint8_t)STK_CLAMP(pixel, 0, UINT8_MAX);
        }
    }
}

#define DEFINE_BLEND_LINE(name, Element)                                                           \
    static void name(float *restrict out, const char *in, int64_t stride, int64_t width,           \
                     const float *weights, int64_t taps)                                           \
    {                                                                                              \
        for (int64_t i = 0; i < width; i++)                                                        \
            out[i] = weights[0] * (float)((const Element *)in)[i];                                 \
        for (int64_t k = 1; k < taps; k++)                                                         \
            for (int64_t i = 0; i < width; i++)                                                    \
                out[i] += weights[k] * (float)((const Element *)(in + k * stride))[i];             \
    }

DEFINE_BLEND_LINE(blend_uint8, uint8_t)
DEFINE_BLEND_LINE(blend_int16, int16_t)
DEFINE_BLEND_LINE(blend_uint16, uint16_t)
DEFINE_BLEND_LINE(blend_float, float)

static void blend_lines(float *out, const stk_resample_lines *in,
                        const stk_resample_weights *weights)
{
    void (*const blend)(float *, const char *, int64_t, int64_t, const float *, int64_t) =
        in->type == STK_UINT8    ? blend_uint8
        : in->type == STK_INT16  ? blend_int16
        : in->type == STK_UINT16 ? blend_uint16
                                 : blend_float;

    for (int64_t o = 0; o < weights->count; o++)
        blend(out + o * in->width, (const char *)in->data + weights->first[o] * in->stride,
              in->stride, in->width, weights->real + o * weights->taps, weights->taps);
}

static void transpose(float *restrict out, const float *restrict in, int64_t rows, int64_t columns)
{
    if (rows == STK_REAL_ROWS)
        for (int64_t x = 0; x < columns; x++)
            for (int y = 0; y < STK_REAL_ROWS; y++)
                out[x * STK_REAL_ROWS + y] = in[y * columns + x];
    else
        for (int64_t y = 0; y < rows; y++)
            for (int x = 0; x < STK_REAL_ROWS; x++)
                out[x * rows + y] = in[y * STK_REAL_ROWS + x];
}

const stk_resample_loops stk_resample_loops_portable = {
    .blend_rows = blend_rows,
    .blend_columns = blend_columns,
    .store_rows = store_rows,
    .blend_lines = blend_lines,
    .transpose = transpose,
};

const stk_resample_loops *stk_resample_loops_for(stk_simd level)
{
    return STK_BY_SIMD(level, &stk_resample_loops_avx2, &stk_resample_loops_neon,
                       &stk_resample_loops_portable);
}
