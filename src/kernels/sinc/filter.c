#include "kernels/sinc/filter.h"

#include "base/arith.h"

#include <math.h>

enum { POINTS_PER_LOBE = 32 }; /* as in DALI, whose results show the interpolation between them */

stk_sinc_filter stk_design_sinc(int lobes, double widening)
{
    const int reach = (int)ceil(lobes * widening);
    int phases = 1;

    while (phases * widening < POINTS_PER_LOBE)
        phases *= 2;
    return (stk_sinc_filter){
        .lobes = lobes,
        .widening = widening,
        .phases = phases,
        .before = reach - 1,
        .taps = (int)stk_align_up(2 * (size_t)reach, STK_SINC_LANES),
    };
}

size_t stk_sinc_table_bytes(const stk_sinc_filter *filter)
{
    return 2 * sizeof(float) * (size_t)filter->phases * (size_t)filter->taps;
}

/* A widened filter is made for each sample, so its sines come from rotations and not from libm. */
typedef struct {
    double cos, sin;
} phasor;

static phasor at_angle(double angle)
{
    return (phasor){cos(angle), sin(angle)};
}

static phasor rotate(phasor a, phasor by)
{
    return (phasor){a.cos * by.cos - a.sin * by.sin, a.sin * by.cos + a.cos * by.sin};
}

/* Walks down the filter's curve, one point of the table at a time. */
typedef struct {
    int64_t point; /* 0 is the middle */
    double spacing, end, gain;
    phasor wave, wave_step, window, window_step;
} curve;

static curve start_curve(const stk_sinc_filter *filter, int64_t point)
{
    const double spacing = M_PI / (filter->phases * filter->widening);
    /* DALI's window ends half a point past the last lobe. */
    const double window_spacing = spacing / (filter->lobes + 0.5 / POINTS_PER_LOBE);

    return (curve){
        .point = point,
        .spacing = spacing,
        .end = M_PI * filter->lobes,
        .gain = 0.5 / filter->widening,
        .wave = at_angle(spacing * (double)point),
        .wave_step = at_angle(-spacing),
        .window = at_angle(window_spacing * (double)point),
        .window_step = at_angle(-window_spacing),
    };
}

static float next_weight(curve *c)
{
    const double angle = c->spacing * (double)c->point;
    const double sinc = c->point == 0 ? 1 : fabs(angle) < c->end ? c->wave.sin / angle : 0;
    const double weight = c->gain * sinc * (1 + c->window.cos);

    c->point--;
    c->wave = rotate(c->wave, c->wave_step);
    c->window = rotate(c->window, c->window_step);
    return (float)weight;
}

void stk_tabulate_sinc(stk_sinc_filter *filter, float *table)
{
    const int64_t taps = filter->taps;
    curve c = start_curve(filter, (taps - 1 - filter->before) * filter->phases);
    float weight = next_weight(&c);

    for (int64_t tap = taps - 1; tap >= 0; tap--) {
        float *place = table + 2 * tap - tap % STK_SINC_LANES;

        for (int phase = 0; phase < filter->phases; phase++, place += 2 * taps) {
            const float next = next_weight(&c);
            place[0] = weight;
            place[STK_SINC_LANES] = next - weight;
            weight = next;
        }
    }
    filter->table = table;
}
