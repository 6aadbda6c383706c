/* Resampling with AVX2. A line's last vector overlaps the one before it, and lines shorter than a
 * vector go to the portable loops. */
#include "kernels/resample/loops.h"

#include "base/arith.h"
#include "kernels/common/vectors_avx2.h"

/* A pass walks along more rows at once than the processor's own prefetcher can follow. */
STK_SPECIALIZED void prefetch_ahead(const void *at)
{
    __builtin_prefetch((const char *)at + 2 * STK_CACHE_LINE);
}

STK_SPECIALIZED __m256i add_product(__m256i sum, __m256i a, __m256i b)
{
    return _mm256_add_epi16(sum, _mm256_mulhrs_epi16(a, b));
}

/* Transposes 8 rows of 16 elements into every other one of the next 32 columns. */
STK_SPECIALIZED void store_columns(stk_fixed_column *strip, int first_row, __m256i rows[8])
{
    for (int round = 0; round < 3; round++)
        INTERLEAVE(rows, 16);
    for (int i = 0; i < 8; i++)
        _mm256_storeu2_m128i((__m128i *)&strip[16 + 2 * i].row[first_row],
                             (__m128i *)&strip[2 * i].row[first_row], rows[i]);
}

/* 32 bytes of one row. Even and odd bytes are widened apart, which needs no shuffle. */
STK_SPECIALIZED void blend_row(__m256i *even, __m256i *odd, const uint8_t *in, int64_t stride,
                               const stk_fixed_weight *weights, int64_t taps)
{
    *even = *odd = _mm256_setzero_si256();
    for (int64_t k = 0; k < taps; k++) {
        prefetch_ahead(in + k * stride);
        const __m256i weight = broadcast_pair(weights + k);
        const __m256i centred =
            _mm256_xor_si256(load_vector(in + k * stride), _mm256_set1_epi8(INT8_MIN));
        *even = add_product(*even, _mm256_slli_epi16(centred, 8), weight);
        *odd = add_product(*odd, _mm256_and_si256(centred, _mm256_set1_epi16(-256)), weight);
    }
}

STK_SPECIALIZED void blend_rows_with(stk_fixed_column *strip, const stk_resample_lines *in,
                                     const stk_resample_weights *weights, int64_t taps)
{
    const int64_t width = in->width, stride = in->stride;
    const uint8_t *sources[STK_FIXED_ROWS];
    const stk_fixed_weight *factors[STK_FIXED_ROWS];

    for (int row = 0; row < STK_FIXED_ROWS; row++) {
        const int64_t o = STK_MIN(row, weights->count - 1);
        sources[row] = (const uint8_t *)in->data + weights->first[o] * stride;
        factors[row] = weights->fixed + o * taps;
    }
    for (int64_t next = 0; next < width; next += 32) {
        const int64_t x = STK_MIN(next, width - 32);
        for (int row = 0; row < STK_FIXED_ROWS; row += 8) {
            __m256i even[8], odd[8];
#pragma GCC unroll 8
            for (int i = 0; i < 8; i++)
                blend_row(&even[i], &odd[i], sources[row + i] + x, stride, factors[row + i], taps);
            store_columns(strip + x, row, even);
            store_columns(strip + x + 1, row, odd);
        }
    }
}

static void blend_rows(stk_fixed_column *strip, const stk_resample_lines *in,
                       const stk_resample_weights *weights)
{
    if (in->width < 32)
        stk_resample_loops_portable.blend_rows(strip, in, weights);
    else
        STK_WITH_TAPS(weights->taps, blend_rows_with, strip, in, weights);
}

/* Makes `group` neighbouring channels, 3 at most, of each pixel. */
STK_SPECIALIZED void blend_channels(__m256i *out, const __m256i *strip, int64_t channels, int group,
                                    stk_resample_weights weights, int64_t taps)
{
    for (int64_t o = 0; o < weights.count; o++) {
        const __m256i *in = strip + weights.first[o] * channels;
        __m256i sums[3] = {0};
        for (int64_t k = 0; k < taps; k++) {
            const __m256i weight = broadcast_pair(weights.fixed + o * taps + k);
            for (int c = 0; c < group; c++)
                sums[c] = add_product(sums[c], in[k * channels + c], weight);
        }
        for (int c = 0; c < group; c++)
            out[o * channels + c] = sums[c];
    }
}

static void blend_columns(stk_fixed_column *out, const stk_fixed_column *strip, int64_t channels,
                          const stk_resample_weights *weights)
{
    __m256i *to = (__m256i *)out;
    const __m256i *from = (const __m256i *)strip;
    int64_t c = 0;

    for (; c + 3 <= channels; c += 3)
        STK_WITH_TAPS(weights->taps, blend_channels, to + c, from + c, channels, 3, *weights);
    for (; c < channels; c++)
        STK_WITH_TAPS(weights->taps, blend_channels, to + c, from + c, channels, 1, *weights);
}

/* Rounds two columns to pixels. */
STK_SPECIALIZED __m256i pack_columns(const stk_fixed_column *a, const stk_fixed_column *b)
{
    const __m256i scale = _mm256_set1_epi16(1 << (15 - 6));
    const __m256i centred = _mm256_packs_epi16(_mm256_mulhrs_epi16(*(const __m256i *)a, scale),
                                               _mm256_mulhrs_epi16(*(const __m256i *)b, scale));
    return _mm256_xor_si256(centred, _mm256_set1_epi8(INT8_MIN));
}

static void store_rows(const stk_resample_lines *out, int64_t rows, const stk_fixed_column *strip)
{
    const int64_t width = out->width;
    uint8_t *lines[STK_FIXED_ROWS];

    if (width < 16) {
        stk_resample_loops_portable.store_rows(out, rows, strip);
        return;
    }
    /* The rows that a short strip lacks are copies of its last, so they can be written there. */
    for (int row = 0; row < STK_FIXED_ROWS; row++)
        lines[row] = (uint8_t *)out->data + STK_MIN(row, rows - 1) * out->stride;
    for (int64_t next = 0; next < width; next += 16) {
        const int64_t x = STK_MIN(next, width - 16);
        __m256i pixels[8];
        for (int i = 0; i < 8; i++)
            pixels[i] = pack_columns(strip + x + 2 * i, strip + x + 2 * i + 1);
        for (int round = 0; round < 4; round++)
            INTERLEAVE(pixels, 8);
        for (int i = 0; i < 8; i++)
            _mm256_storeu2_m128i((__m128i *)(lines[i + 8] + x), (__m128i *)(lines[i] + x),
                                 pixels[i]);
    }
}

STK_SPECIALIZED const char *element_at(const char *line, stk_type type, int64_t x)
{
    return line + x * (type == STK_UINT8 ? 1 : type == STK_FLOAT32 ? 4 : 2);
}

STK_SPECIALIZED __m256 load_as_floats(const void *from, stk_type type)
{
    if (type == STK_FLOAT32)
        return _mm256_loadu_ps(from);
    if (type == STK_UINT8)
        return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadu_si64(from)));
    if (type == STK_INT16)
        return _mm256_cvtepi32_ps(_mm256_cvtepi16_epi32(_mm_loadu_si128(from)));
    return _mm256_cvtepi32_ps(_mm256_cvtepu16_epi32(_mm_loadu_si128(from)));
}

/* Makes `group` neighbouring vectors, 3 at most. */
STK_SPECIALIZED void blend_vectors(float *out, const char *in, stk_type type, int64_t stride,
                                   int64_t group, const float *weights, int64_t taps)
{
    /* Adding to -0 changes nothing, not even the sign of a zero. */
    const __m256 nothing = _mm256_set1_ps(-0.0f);
    __m256 sums[3] = {nothing, nothing, nothing};

    for (int64_t k = 0; k < taps; k++) {
        prefetch_ahead(in + k * stride);
        for (int64_t v = 0; v < group; v++) {
            const __m256 values = load_as_floats(element_at(in + k * stride, type, 8 * v), type);
            sums[v] = _mm256_add_ps(sums[v], _mm256_mul_ps(_mm256_set1_ps(weights[k]), values));
        }
    }
    for (int64_t v = 0; v < group; v++)
        _mm256_storeu_ps(out + 8 * v, sums[v]);
}

STK_SPECIALIZED void blend_lines_of(float *out, stk_resample_lines in, stk_type type,
                                    stk_resample_weights weights)
{
    for (int64_t o = 0; o < weights.count; o++, out += in.width) {
        const char *line = (const char *)in.data + weights.first[o] * in.stride;
        const float *real = weights.real + o * weights.taps;
        int64_t x = 0;
        for (; x + 24 <= in.width; x += 24)
            blend_vectors(out + x, element_at(line, type, x), type, in.stride, 3, real,
                          weights.taps);
        for (; x < in.width; x += 8) {
            x = STK_MIN(x, in.width - 8);
            blend_vectors(out + x, element_at(line, type, x), type, in.stride, 1, real,
                          weights.taps);
        }
    }
}

static void blend_lines(float *out, const stk_resample_lines *in,
                        const stk_resample_weights *weights)
{
    if (in->width < 8)
        stk_resample_loops_portable.blend_lines(out, in, weights);
    else if (in->type == STK_UINT8)
        blend_lines_of(out, *in, STK_UINT8, *weights);
    else if (in->type == STK_INT16)
        blend_lines_of(out, *in, STK_INT16, *weights);
    else if (in->type == STK_UINT16)
        blend_lines_of(out, *in, STK_UINT16, *weights);
    else
        blend_lines_of(out, *in, STK_FLOAT32, *weights);
}

/* 8 by 8 floats. The loads put rows i and i + 4 side by side, so no shuffle crosses halves. */
STK_SPECIALIZED void transpose_tile(float *out, int64_t out_stride, const float *in,
                                    int64_t in_stride)
{
    __m256i v[8];

    for (int i = 0; i < 8; i++) {
        const float *upper = in + i / 2 * in_stride + i % 2 * 4;
        v[i] =
            _mm256_loadu2_m128i((const __m128i *)(upper + 4 * in_stride), (const __m128i *)upper);
    }
    for (int round = 0; round < 2; round++)
        INTERLEAVE(v, 32);
    for (int i = 0; i < 8; i++)
        store_vector(out + i * out_stride, v[i]);
}

static void transpose(float *out, const float *in, int64_t rows, int64_t columns)
{
    if (rows < 8 || columns < 8) {
        stk_resample_loops_portable.transpose(out, in, rows, columns);
        return;
    }
    for (int64_t next_y = 0; next_y < rows; next_y += 8)
        for (int64_t next_x = 0; next_x < columns; next_x += 8) {
            const int64_t y = STK_MIN(next_y, rows - 8), x = STK_MIN(next_x, columns - 8);
            transpose_tile(out + x * rows + y, rows, in + y * columns + x, columns);
        }
}

const stk_resample_loops stk_resample_loops_avx2 = {
    .blend_rows = blend_rows,
    .blend_columns = blend_columns,
    .store_rows = store_rows,
    .blend_lines = blend_lines,
    .transpose = transpose,
};
