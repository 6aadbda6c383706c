/* The kernels of spectral.h, for vectors of STK_LANES floats. */
#ifndef STK_KERNELS_SPECTRAL_LOOPS_H
#define STK_KERNELS_SPECTRAL_LOOPS_H

#include "kernels/spectral/blocks.h"
#include "kernels/spectral/passes.h"

typedef struct {
    lanes *lines, *bins, *rows;
    point *spare; /* for a chirp */
} blocks;

static blocks lay_out(const stk_line_transform *t, stk_scratch_layout *layout)
{
    const stk_fft *fft = t->fft;
    blocks b;

    b.lines = stk_scratch_part(layout, fft ? 2 * (int64_t)fft->span : t->length, sizeof(lanes));
    b.bins = stk_scratch_part(layout, fft ? stk_bin_count(fft->size) : 0, sizeof(lanes));
    b.rows = stk_scratch_part(layout, t->matrix ? t->matrix->rows : 0, sizeof(lanes));
    b.spare = stk_scratch_part(layout, fft && fft->chirp ? fft->span : 0, sizeof(point));
    return b;
}

static int64_t scratch_bytes(const stk_line_transform *transform)
{
    stk_scratch_layout layout = {0};

    lay_out(transform, &layout);
    return layout.used;
}

/* Conjugating before and after makes the second transform an inverse one. */
static void convolve_with_chirp(point *restrict data, point *restrict spare, const stk_fft *fft)
{
    const int32_t *order = fft->order;

    for (int32_t j = 0; j < fft->points; j++)
        data[j] = multiply(data[j], fft->chirp[j]);
    run_passes(data, fft);
    for (int32_t k = 0; k < fft->span; k++)
        spare[k] = conjugate(multiply(data[order[k]], fft->chirp_spectrum[order[k]]));
    run_passes(spare, fft);
    for (int32_t k = 0; k < fft->points; k++)
        data[order[k]] = multiply(conjugate(spare[order[k]]), fft->chirp[k]);
}

static void find_power(lanes *restrict bins, const point *restrict spectrum, const stk_fft *fft)
{
    const int32_t points = fft->points, *order = fft->order;
    const stk_complex *splits = fft->splits;

    for (int32_t k = 0; k <= points / 2; k++) {
        if (splits)
            split_power(&bins[k], &bins[points - k], spectrum[order[k]],
                        spectrum[order[k ? points - k : 0]], splits[k]);
        else
            bins[k] = squared_norm(spectrum[order[k]]);
    }
}

/* Padding is common: Whisper's input is mostly that. */
static bool is_silent(const float *values, int64_t count)
{
    for (int64_t i = 0; i < count; i += STK_LANES) {
        int any = 0;
#pragma GCC unroll 1
        for (int lane = 0; lane < STK_LANES; lane++)
            any |= values[i + lane] != 0;
        if (any)
            return false;
    }
    return true;
}

static void make_spectrum(const stk_line_transform *t, const blocks *b)
{
    const stk_fft *fft = t->fft;
    point *points = (point *)b->lines;

    if (is_silent((const float *)b->lines, t->length * STK_LANES)) {
        memset(b->bins, 0, (size_t)stk_bin_count(fft->size) * sizeof(lanes));
        return;
    }
    memset(b->lines + t->length, 0, (size_t)(2 * (int64_t)fft->span - t->length) * sizeof(lanes));
    for (int64_t i = t->length - 1; !fft->splits && i >= 0; i--)
        points[i] = make_point(b->lines[i], (lanes){0});
    if (fft->chirp)
        convolve_with_chirp(points, b->spare, fft);
    else
        run_passes(points, fft);
    find_power(b->bins, points, fft);
}

static void apply_window(lanes *restrict lines, const float *restrict window, int64_t length)
{
    for (int64_t i = 0; i < length; i++)
        lines[i] *= window[i];
}

static void take_roots(float *values, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        values[i] = sqrtf(values[i]);
}

static void apply_matrix(lanes *restrict to, const lanes *restrict from, const stk_band_matrix *m)
{
    for (int64_t row = 0; row < m->rows; row++) {
        const stk_band band = m->bands[row];
        const float *weights = m->weights + band.offset;
        lanes sum = {0};

        for (int32_t i = 0; i < band.count; i++)
            sum += from[band.first + i] * weights[i];
        to[row] = sum;
    }
}

static void to_decibels(float *to, const float *from, int64_t count, stk_decibels db)
{
    for (int64_t i = 0; i < count; i++)
        to[i] = stk_in_decibels(from[i], db);
}

/* Gives the block that has the result. */
static const lanes *transform_block(const stk_line_transform *t, const blocks *b)
{
    lanes *result = t->fft ? b->bins : b->lines;

    if (t->window)
        apply_window(b->lines, t->window, t->length);
    if (t->fft)
        make_spectrum(t, b);
    if (t->fft && t->takes_root)
        take_roots((float *)result, stk_bin_count(t->fft->size) * STK_LANES);
    if (t->matrix) {
        apply_matrix(b->rows, result, t->matrix);
        result = b->rows;
    }
    if (t->decibels)
        to_decibels((float *)result, (const float *)result, stk_transformed_length(t) * STK_LANES,
                    *t->decibels);
    return result;
}

static stk_lines from_line(stk_lines lines, int64_t first)
{
    lines.data += first * lines.line_step;
    return lines;
}

static void transform_lines(const stk_line_transform *t, stk_lines to, stk_lines from,
                            int64_t count, void *scratch)
{
    stk_scratch_layout layout = {scratch, 0};
    const blocks b = lay_out(t, &layout);

    for (int64_t first = 0; first < count; first += STK_LANES) {
        const int64_t lines = STK_MIN(count - first, STK_LANES);

        load_block(b.lines, from_line(from, first), lines, t->length);
        store_block(from_line(to, first), transform_block(t, &b), lines, stk_transformed_length(t));
    }
}

static float greatest(const float *values, int64_t count)
{
    enum { AT_ONCE = 64 }; /* to hide the latency of a comparison */
    float most[AT_ONCE] = {0};
    int64_t i = 0;

    for (; i + AT_ONCE <= count; i += AT_ONCE)
        for (int k = 0; k < AT_ONCE; k++)
            most[k] = STK_MAX(values[i + k], most[k]);
    for (; i < count; i++)
        most[0] = STK_MAX(values[i], most[0]);
    for (int k = 1; k < AT_ONCE; k++)
        most[0] = STK_MAX(most[k], most[0]);
    return most[0];
}

#endif
