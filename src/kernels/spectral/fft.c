#include "kernels/spectral/passes.h"

#include <math.h>
#include <string.h>

/* False if the passes cannot transform that many points. Fours come last, since the last pass has
 * no twiddles to pay for. */
static bool choose_passes(stk_fft *fft, int32_t span)
{
    static const uint8_t radices[] = {5, 3, 4};
    int32_t left = span;

    fft->span = span;
    fft->pass_count = 0;
    if (__builtin_ctz((unsigned)span) % 2 == 1) {
        fft->radices[fft->pass_count++] = 2;
        left /= 2;
    }
    for (size_t i = 0; i < STK_COUNT(radices); i++)
        for (; left % radices[i] == 0; left /= radices[i])
            fft->radices[fft->pass_count++] = radices[i];
    return left == 1;
}

/* The point of the unit circle that lies part / whole of a turn clockwise from 1. */
static stk_complex root_of_unity(int64_t part, int64_t whole)
{
    const double angle = -2 * M_PI * (double)(part % whole) / (double)whole;

    return (stk_complex){(float)cos(angle), (float)sin(angle)};
}

/* The frequency's digits, in the passes' radices, are reversed. */
static int32_t place_of(const stk_fft *fft, int32_t frequency)
{
    int32_t place = 0;

    for (int i = 0; i < fft->pass_count; frequency /= fft->radices[i++])
        place = place * fft->radices[i] + frequency % fft->radices[i];
    return place;
}

/* The spectrum also has the factor that the inverse transform needs. */
static void fill_chirp(const stk_fft *fft, point *room)
{
    memset(room, 0, (size_t)fft->span * sizeof *room);
    for (int64_t j = 0; j < fft->points; j++) {
        const stk_complex chirp = root_of_unity(j * j, 2 * (int64_t)fft->points);
        fft->chirp[j] = chirp;
        room[j] = scale(make_point(chirp.re, -chirp.im), 1 / (float)fft->span);
        room[j ? fft->span - j : 0] = room[j];
    }
    run_passes(room, fft);
    memcpy(fft->chirp_spectrum, room, (size_t)fft->span * sizeof *room);
}

static void fill_tables(const stk_fft *fft)
{
    for (int32_t k = 0; k < fft->span; k++) {
        fft->twiddles[k] = root_of_unity(k, fft->span);
        fft->order[k] = place_of(fft, k);
    }
    for (int64_t k = 0; fft->splits && k <= fft->points / 2; k++)
        fft->splits[k] = root_of_unity(4 * k + fft->size, 4 * (int64_t)fft->size);
}

void stk_plan_fft(stk_fft *fft, int32_t size, stk_scratch_layout *layout)
{
    *fft = (stk_fft){.size = size, .points = size % 2 ? size : size / 2};
    const bool has_chirp = !choose_passes(fft, fft->points);
    point *room = NULL;

    if (has_chirp) {
        choose_passes(fft, 4 << (31 - __builtin_clz((unsigned)fft->points)));
        fft->chirp = stk_scratch_part(layout, fft->points, sizeof(stk_complex));
        fft->chirp_spectrum = stk_scratch_part(layout, fft->span, sizeof(stk_complex));
        room = stk_scratch_part(layout, fft->span, sizeof *room);
    }
    if (size % 2 == 0)
        fft->splits = stk_scratch_part(layout, fft->points / 2 + 1, sizeof(stk_complex));
    fft->twiddles = stk_scratch_part(layout, fft->span, sizeof(stk_complex));
    fft->order = stk_scratch_part(layout, fft->span, sizeof(int32_t));
    if (layout->memory)
        fill_tables(fft);
    if (room)
        fill_chirp(fft, room);
}
