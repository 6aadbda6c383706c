/* The order of each floating-point step here decides bits of the result. */
#include "kernels/pillow_resize/axis.h"

#include "base/arith.h"

#include <math.h>

static double sinc(double x)
{
    return x == 0 ? 1 : sin(x * M_PI) / (x * M_PI);
}

static inline double filter_at(stk_interp filter, double x)
{
    const double distance = fabs(x), a = -0.5;

    if (filter == STK_LINEAR)
        return distance < 1 ? 1 - distance : 0;
    if (filter == STK_LANCZOS3)
        return x >= -3 && x < 3 ? sinc(x) * sinc(x / 3) : 0;
    if (distance < 1)
        return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
    return distance < 2 ? (((distance - 5) * distance + 8) * distance - 4) * a : 0;
}

/* An axis with what follows from it, in input pixels. */
typedef struct {
    stk_pillow_axis axis;
    double step, reach;
    double narrowing; /* from input pixels to the filter's own units */
} axis_geometry;

static axis_geometry geometry_of(const stk_pillow_axis *axis)
{
    const double step = (double)axis->in_extent / (double)axis->out_extent;
    const double width = axis->antialias && step > 1 ? step : 1;
    const int radius = axis->filter == STK_LANCZOS3 ? 3 : axis->filter == STK_CUBIC ? 2 : 1;

    return (axis_geometry){*axis, step, radius * width, 1 / width};
}

static bool only_picks(const stk_pillow_axis *axis)
{
    return axis->filter == STK_NEAREST || axis->in_extent == axis->out_extent;
}

/* Pillow adds up steps, and the rounding errors of that settle ties. */
static double running_centre(const axis_geometry *g, int64_t pixel)
{
    double centre = g->step / 2;

    for (int64_t i = 0; i < pixel; i++)
        centre += g->step;
    return centre;
}

static int64_t nearest(const axis_geometry *g, int64_t pixel, double centre)
{
    const float step = (float)g->axis.in_extent / (float)g->axis.out_extent;
    const int64_t picked = g->axis.as_torch ? (int64_t)((float)pixel * step) : (int64_t)centre;

    return STK_MIN(picked, g->axis.in_extent - 1);
}

static double centre_of(const axis_geometry *g, int64_t pixel)
{
    return ((double)pixel + 0.5) * g->step;
}

static inline stk_pixel_span under_filter(const axis_geometry *g, int64_t pixel)
{
    const int64_t low = (int64_t)(centre_of(g, pixel) - g->reach + 0.5);
    const int64_t high = (int64_t)(centre_of(g, pixel) + g->reach + 0.5);
    const int64_t first = STK_MAX(low, 0);

    return (stk_pixel_span){first, STK_MIN(high, g->axis.in_extent) - first};
}

static stk_pixel_span source_of(const axis_geometry *g, int64_t pixel)
{
    if (only_picks(&g->axis))
        return (stk_pixel_span){nearest(g, pixel, running_centre(g, pixel)), 1};
    return under_filter(g, pixel);
}

stk_pixel_span stk_pillow_source(const stk_pillow_axis *axis, stk_pixel_span wanted)
{
    const axis_geometry g = geometry_of(axis);
    const stk_pixel_span first = source_of(&g, wanted.first);
    const stk_pixel_span last = source_of(&g, wanted.first + wanted.count - 1);

    return (stk_pixel_span){first.first, last.first + last.count - first.first};
}

/* Fills `real` with the weights of a pixel, and gives the pixels that they are for. */
static inline stk_pixel_span weigh_pixel(const axis_geometry *g, int64_t pixel, double *real)
{
    const stk_pixel_span span = under_filter(g, pixel);
    const double centre = centre_of(g, pixel);
    double sum = 0;

    for (int64_t k = 0; k < span.count; k++) {
        const double offset = (double)(span.first + k) - centre + 0.5;
        real[k] = filter_at(g->axis.filter, offset * g->narrowing);
        sum += real[k];
    }
    for (int64_t k = 0; k < span.count; k++)
        real[k] /= sum;
    return span;
}

/* PyTorch takes as many as leave the whole axis's greatest weight an int16. */
static int fractional_bits(const axis_geometry *g, double *real)
{
    double greatest = 0;
    int bits = STK_PILLOW_BITS;

    for (int64_t pixel = 0; g->axis.as_torch && pixel < g->axis.out_extent; pixel++)
        for (int64_t k = weigh_pixel(g, pixel, real).count; k-- > 0;)
            greatest = STK_MAX(greatest, real[k]);
    while (greatest * (1 << bits) + 0.5 >= 1 << 15)
        bits--;
    return bits;
}

static inline void set_weight(const stk_pillow_taps *taps, int64_t k, int32_t weight)
{
    taps->weights[k] = weight;
    taps->high[k] = (int16_t)(weight >> STK_PILLOW_LOW_BITS);
    taps->low[k] = (int16_t)(weight & ((1 << STK_PILLOW_LOW_BITS) - 1));
}

static void fill_by_filter(const axis_geometry *g, stk_pixel_span wanted, stk_pillow_taps *table,
                           double *real)
{
    const int64_t base = under_filter(g, wanted.first).first;
    const int bits = fractional_bits(g, real);

    for (int64_t i = 0; i < wanted.count; i++) {
        const stk_pixel_span span = weigh_pixel(g, wanted.first + i, real);

        table[i].first = (int32_t)(span.first - base);
        table[i].count = (int32_t)span.count;
        for (int64_t k = 0; k < span.count; k++) {
            const int32_t rounded = (int32_t)(real[k] * (1 << bits) + copysign(0.5, real[k]));
            set_weight(&table[i], k, rounded * (1 << (STK_PILLOW_BITS - bits)));
        }
    }
}

static void fill_by_picking(const axis_geometry *g, stk_pixel_span wanted, stk_pillow_taps *table)
{
    double centre = running_centre(g, wanted.first);
    const int64_t base = nearest(g, wanted.first, centre);

    for (int64_t i = 0; i < wanted.count; i++) {
        table[i].first = (int32_t)(nearest(g, wanted.first + i, centre) - base);
        table[i].count = 1;
        set_weight(&table[i], 0, 1 << STK_PILLOW_BITS);
        centre += g->step;
    }
}

int64_t stk_pillow_most_taps(const stk_pillow_axis *axis)
{
    return only_picks(axis) ? 1 : (int64_t)(2 * geometry_of(axis).reach) + 2;
}

size_t stk_pillow_table_size(const stk_pillow_axis *axis, int64_t count)
{
    const size_t taps = (size_t)stk_pillow_most_taps(axis);
    const size_t entry = sizeof(stk_pillow_taps) + taps * (sizeof(int32_t) + 2 * sizeof(int16_t));

    return stk_align_up((size_t)count * entry + taps * sizeof(double), STK_CACHE_LINE);
}

const stk_pillow_taps *stk_pillow_weigh(const stk_pillow_axis *axis, stk_pixel_span wanted,
                                        void *memory)
{
    const axis_geometry g = geometry_of(axis);
    const int64_t taps = stk_pillow_most_taps(axis);
    stk_pillow_taps *table = memory;
    double *real = (double *)(table + wanted.count);

    for (int64_t i = 0; i < wanted.count; i++) {
        table[i].weights = (int32_t *)(real + taps) + 2 * i * taps;
        table[i].high = (int16_t *)(table[i].weights + taps);
        table[i].low = table[i].high + taps;
    }
    if (only_picks(axis))
        fill_by_picking(&g, wanted, table);
    else
        fill_by_filter(&g, wanted, table, real);
    return table;
}
