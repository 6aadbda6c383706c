/* The taps and weights of one output pixel. The CPU and the GPU share this, and so agree. */
#ifndef STK_KERNELS_RESAMPLE_PIXEL_H
#define STK_KERNELS_RESAMPLE_PIXEL_H

#include "base/arith.h"
#include "kernels/resample/axis.h"

#include <math.h>
#include <stoker/kernel.h>

/* A curved filter is a polyline with this many knots per pixel, and a radius of at most 3. */
enum { KNOTS_PER_PIXEL = 32, STK_KNOTS = 3 * KNOTS_PER_PIXEL + 3 };

/* A filter laid over an axis. */
typedef struct stk_footprint {
    float step;
    float offset;  /* where the filter of output pixel 0 begins, in pixels from the base */
    float radius;  /* before widening */
    float shrink;  /* from a distance in the input to one in the filter */
    int64_t width; /* in pixels, which may be more than the input has */
} stk_footprint;

stk_footprint stk_footprint_of(const stk_resample_axis *axis);
void stk_resample_knots(stk_interp filter, float knots[STK_KNOTS]);

STK_DEVICE bool is_tent(stk_interp filter)
{
    return filter == STK_LINEAR || filter == STK_TRIANGULAR;
}

/* These beat floorf() and ceilf(), which are calls on baseline x86-64. */
STK_DEVICE int64_t round_down(float x)
{
    const int64_t whole = (int64_t)x;
    return whole - ((float)whole > x);
}

STK_DEVICE int64_t round_up(float x)
{
    const int64_t whole = (int64_t)x;
    return whole + ((float)whole < x);
}

STK_DEVICE float start_from_base(const stk_resample_axis *axis)
{
    return axis->start - (float)axis->base;
}

STK_DEVICE float filter_start(const stk_footprint *print, int64_t pixel)
{
    return (float)pixel * print->step + print->offset;
}

/* Where the centre of an output pixel lies, from the base. */
STK_DEVICE float centre_of(const stk_resample_axis *axis, int64_t pixel)
{
    if (!axis->drifts)
        return start_from_base(axis) + ((float)pixel + 0.5f) * axis->step;
    float centre = start_from_base(axis) + 0.5f * axis->step;
    for (int64_t i = 0; i < pixel; i++)
        centre += axis->step;
    return centre;
}

/* The first of `taps` pixels that begin `first` after the base, once moved inside the input. */
STK_DEVICE int64_t keep_inside(const stk_resample_axis *axis, int64_t first, int64_t taps)
{
    return STK_CLAMP(axis->base + first, 0, axis->in_extent - taps);
}

/* With `knots` NULL, the filter is a tent. */
STK_DEVICE float filter_at(const float *knots, float radius, float x)
{
    if (!knots) { /* max(height, 0), without a branch that could not be predicted */
        const float height = 1 - fabsf(x);
        return 0.5f * (height + fabsf(height));
    }
    const float place = STK_MIN(fabsf(x) * KNOTS_PER_PIXEL, radius * KNOTS_PER_PIXEL + 1);
    const int knot = (int)place;
    return knots[knot] + (place - (float)knot) * (knots[knot + 1] - knots[knot]);
}

/* The weight of a pixel's kth tap, where its first lies `phase` into the filter. */
STK_DEVICE float tap_weight(const stk_footprint *print, const float *knots, float phase, int64_t k)
{
    return filter_at(knots, print->radius, (phase + (float)k) * print->shrink - print->radius);
}

/* Puts the weight of tap k in real[k * pitch], and gives the input pixel under tap 0. */
STK_DEVICE int64_t weigh_pixel(const stk_resample_axis *axis, const stk_footprint *print,
                               const float *knots, int64_t pixel, int64_t taps, float *real,
                               int64_t pitch)
{
    const float start = filter_start(print, pixel);
    const int64_t whole = round_up(start), last = axis->in_extent - 1;
    const int64_t begin = axis->base + whole, first = keep_inside(axis, whole, taps);
    const float phase = (float)whole - start;
    float sum = 0;

    if (begin == first && taps == print->width) {
        for (int64_t k = 0; k < taps; k++)
            sum += real[k * pitch] = tap_weight(print, knots, phase, k);
    } else { /* taps beyond an edge add to the weight of the edge pixel */
        for (int64_t k = 0; k < taps; k++)
            real[k * pitch] = 0;
        for (int64_t k = 0; k < print->width; k++)
            real[(STK_CLAMP(begin + k, 0, last) - first) * pitch] +=
                tap_weight(print, knots, phase, k);
        for (int64_t k = 0; k < taps; k++)
            sum += real[k * pitch];
    }
    const float to_unit_sum = 1 / sum;
    for (int64_t k = 0; k < taps; k++)
        real[k * pitch] *= to_unit_sum;
    return first;
}

/* Rounds the running sum of a pixel's weights rather than each, so that errors do not add up. */
typedef struct quantizer {
    float sum;
    long given;
} quantizer;

STK_DEVICE int16_t quantize_next(quantizer *so_far, float weight)
{
    const long before = so_far->given;

    so_far->sum += weight;
    so_far->given = lrintf(so_far->sum * (1 << STK_WEIGHT_BITS));
    return (int16_t)(so_far->given - before);
}

#endif
