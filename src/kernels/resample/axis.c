/* Positions are worked out in single precision, and in an order that gives DALI's. Rounding them
 * any other way moves a large image by more than the 1e-4 that floats should agree to. */
#include "kernels/resample/axis.h"

#include "base/arith.h"
#include "kernels/resample/pixel.h"

#include <math.h>

static int radius_of(stk_interp filter)
{
    return filter == STK_LANCZOS3 ? 3 : filter == STK_CUBIC ? 2 : 1;
}

static float widening_of(const stk_resample_axis *axis)
{
    return axis->antialias ? STK_MAX(fabsf(axis->step), 1) : 1;
}

/* The Gaussian is cut off above zero, so the last bit of its reach decides whether a pixel at the
 * very end counts. This gives `widening` back, less the ulp or two that DALI's lacks. */
static float gaussian_reach(float widening)
{
    const float sigma = (float)(widening * 0.5 / M_SQRT2);
    const float knots_per_pixel = 2 * KNOTS_PER_PIXEL / (sigma * (float)(4 * M_SQRT2));

    return KNOTS_PER_PIXEL / knots_per_pixel;
}

float stk_resample_reach(const stk_resample_axis *axis)
{
    if (axis->filter == STK_NEAREST)
        return 0;
    if (axis->filter == STK_GAUSSIAN)
        return gaussian_reach(widening_of(axis));
    return (float)radius_of(axis->filter) * widening_of(axis);
}

stk_footprint stk_footprint_of(const stk_resample_axis *axis)
{
    const float reach = stk_resample_reach(axis);

    return (stk_footprint){
        .step = axis->step,
        .offset = start_from_base(axis) + (0.5f * axis->step - 0.5f - reach),
        .radius = (float)radius_of(axis->filter),
        .shrink = 1 / widening_of(axis),
        .width = round_up(2 * reach),
    };
}

int64_t stk_resample_taps(const stk_resample_axis *axis)
{
    if (axis->filter == STK_NEAREST)
        return 1;
    const int64_t width = stk_footprint_of(axis).width;
    return STK_MIN(width, axis->in_extent);
}

static int64_t first_tap(const stk_resample_axis *axis, int64_t pixel, int64_t taps)
{
    if (axis->filter == STK_NEAREST)
        return keep_inside(axis, round_down(centre_of(axis, pixel)), taps);
    const stk_footprint print = stk_footprint_of(axis);
    return keep_inside(axis, round_up(filter_start(&print, pixel)), taps);
}

stk_pixel_span stk_resample_source(const stk_resample_axis *axis, stk_pixel_span wanted)
{
    const int64_t taps = stk_resample_taps(axis);
    const int64_t a = first_tap(axis, wanted.first, taps);
    const int64_t b = first_tap(axis, wanted.first + wanted.count - 1, taps);

    return (stk_pixel_span){STK_MIN(a, b), STK_MAX(a, b) - STK_MIN(a, b) + taps};
}

static void weigh_nearest(const stk_resample_axis *axis, int64_t origin,
                          const stk_resample_weights *weights)
{
    float centre = centre_of(axis, origin);

    for (int64_t o = 0; o < weights->count; o++) {
        weights->first[o] = keep_inside(axis, round_down(centre), 1);
        weights->real[o] = 1;
        centre = axis->drifts ? centre + axis->step : centre_of(axis, origin + o + 1);
    }
}

static float sinc(float x)
{
    const float angle = (float)M_PI * x;
    return x == 0 ? 1 : sinf(angle) / angle;
}

/* A curved filter's value, for x from 0 to its radius. */
static float curve(stk_interp filter, float x)
{
    if (filter == STK_LANCZOS3)
        return sinc(x) * sinc(x / 3);
    if (filter == STK_GAUSSIAN)
        return expf(-4 * x * x);
    /* Keys's cubic, with a = -0.5. */
    return x < 1 ? (1.5f * x - 2.5f) * x * x + 1 : ((-0.5f * x + 2.5f) * x - 4) * x + 2;
}

void stk_resample_knots(stk_interp filter, float knots[STK_KNOTS])
{
    for (int i = 0; i < STK_KNOTS; i++)
        knots[i] = i <= radius_of(filter) * KNOTS_PER_PIXEL
                       ? curve(filter, (float)i / KNOTS_PER_PIXEL)
                       : 0;
}

static inline void weigh_filtered(const stk_resample_axis *axis, int64_t origin,
                                  const stk_resample_weights *weights, const float *knots)
{
    const stk_footprint print = stk_footprint_of(axis);
    const int64_t taps = weights->taps;

    for (int64_t o = 0; o < weights->count; o++)
        weights->first[o] =
            weigh_pixel(axis, &print, knots, origin + o, taps, weights->real + o * taps, 1);
}

static void weigh_curved(const stk_resample_axis *axis, int64_t origin,
                         const stk_resample_weights *weights)
{
    float knots[STK_KNOTS];

    stk_resample_knots(axis->filter, knots);
    weigh_filtered(axis, origin, weights, knots);
}

static void quantize(const stk_resample_weights *weights)
{
    const int64_t taps = weights->taps;

    for (int64_t o = 0; o < weights->count; o++) {
        quantizer so_far = {0};
        for (int64_t k = 0; k < taps; k++) {
            const int16_t weight = quantize_next(&so_far, weights->real[o * taps + k]);
            weights->fixed[o * taps + k] = (stk_fixed_weight){weight, weight};
        }
    }
}

void stk_resample_weigh(const stk_resample_axis *axis, int64_t origin,
                        const stk_resample_weights *weights)
{
    if (axis->filter == STK_NEAREST)
        weigh_nearest(axis, origin, weights);
    else if (is_tent(axis->filter))
        weigh_filtered(axis, origin, weights, NULL);
    else
        weigh_curved(axis, origin, weights);

    const int64_t source = STK_MIN(weights->first[0], weights->first[weights->count - 1]);
    for (int64_t o = 0; o < weights->count; o++)
        weights->first[o] -= source;
    if (weights->fixed)
        quantize(weights);
}
