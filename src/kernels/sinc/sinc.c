/* Outputs are made in blocks that start at multiples of STK_SINC_BLOCK, so that their positions do
 * not depend on where a window starts. One channel at a time, the input that a block reads is
 * copied to floats, with zeros outside the signal. Each output is then one contiguous dot product.
 */
#include "kernels/sinc/sinc.h"

#include "base/arith.h"
#include "kernels/sinc/dot.h"

#include <math.h>
#include <string.h>

/* Beyond any signal, and low enough that sums of a few fit in an int64_t. */
#define FAR_AWAY 0x1p60

static int64_t to_index(double position)
{
    return (int64_t)floor(STK_CLAMP(position, -FAR_AWAY, FAR_AWAY));
}

static double bounded_step(const stk_sinc *sinc)
{
    return STK_MIN(sinc->step, FAR_AWAY);
}

void stk_sinc_reach(const stk_sinc *sinc, int64_t *first, int64_t *end)
{
    const double step = bounded_step(sinc), start = (double)sinc->out.start;
    /* A block's 256 sums are each off by at most 2^-24 of 256 steps. */
    const double margin = 1 + step / 128;
    const double last = start + (double)(sinc->out.length - 1);

    *first = to_index(start * step - margin) - sinc->filter.before;
    *end = to_index(last * step + margin) - sinc->filter.before + sinc->filter.taps;
}

/* Outputs that lie further apart than this in the input do not share a copy of it. */
static int64_t longest_span(const stk_sinc_filter *filter)
{
    return STK_MAX(4096, 4 * (int64_t)filter->taps);
}

static int64_t copy_capacity(const stk_sinc_filter *filter)
{
    return longest_span(filter) + filter->taps;
}

size_t stk_sinc_scratch_bytes(const stk_sinc *sinc)
{
    const int64_t results = STK_MIN(sinc->out.length, STK_SINC_BLOCK) * sinc->channels;

    return (size_t)(copy_capacity(&sinc->filter) + results) * sizeof(float);
}

/* The first `count` positions of a block, from the input sample that this gives. */
static int64_t find_positions(const stk_sinc *sinc, int64_t block, int count, double *positions)
{
    const double step = bounded_step(sinc), start = (double)block * step;
    const double fraction = start - floor(start);

    if (sinc->drifts) {
        float position = (float)fraction;
        for (int i = 0; i < count; i++) {
            positions[i] = position;
            position += (float)step;
        }
    } else {
        for (int i = 0; i < count; i++)
            positions[i] = fraction + i * step;
    }
    return to_index(start);
}

/* Takes as many positions as share a copy that starts at the first tap of the first. */
static void find_places(const stk_sinc_filter *filter, const double *positions, int count,
                        stk_sinc_places *restrict places)
{
    const double origin = floor(positions[0]), span = (double)longest_span(filter);
    const int phases = filter->phases, phase_bits = __builtin_ctz((unsigned)phases);
    const int row_size = 2 * filter->taps;

    while (positions[count - 1] - origin >= span)
        count = (count + 1) / 2;
    for (int i = 0; i < count; i++) {
        const double exact = (positions[i] - origin) * phases;
        const int32_t point = (int32_t)exact;

        places->sample[i] = point >> phase_bits;
        places->row[i] = (point & (phases - 1)) * row_size;
        places->blend[i] = (float)(exact - point);
    }
    places->count = count;
}

static void *sample_at(const stk_sinc *sinc, const stk_signal *signal, int64_t time,
                       int64_t channel)
{
    const int64_t index = (time - signal->start) * sinc->channels + channel;

    return (char *)signal->data + (size_t)index * stk_type_size(signal->type);
}

static void copy_channel(float *copy, const stk_sinc *sinc, int64_t channel, int64_t start,
                         int64_t count)
{
    const stk_signal *in = &sinc->in;
    const int64_t first = STK_CLAMP(in->start, start, start + count) - start;
    const int64_t end = STK_CLAMP(in->start + in->length, start, start + count) - start;

    memset(copy, 0, (size_t)first * sizeof *copy);
    if (first < end)
        stk_load_samples(copy + first, sinc->range, sample_at(sinc, in, start + first, channel),
                         in->type, sinc->channels, end - first);
    memset(copy + end, 0, (size_t)(count - end) * sizeof *copy);
}

/* Makes outputs from `first` up to `end` of the block. */
static void resample_block(stk_sinc_dots *dots, const stk_sinc *sinc, int64_t block, int first,
                           int end, float *copy)
{
    const stk_sinc_filter *filter = &sinc->filter;
    float *results = copy + copy_capacity(filter);
    double positions[STK_SINC_BLOCK];
    stk_sinc_places places;
    const int64_t base = find_positions(sinc, block, end, positions);

    for (int i = first; i < end; i += places.count) {
        const int64_t start = base + to_index(positions[i]) - filter->before;

        find_places(filter, positions + i, end - i, &places);
        for (int64_t channel = 0; channel < sinc->channels; channel++) {
            copy_channel(copy, sinc, channel, start,
                         places.sample[places.count - 1] + filter->taps);
            dots(results + channel, sinc->channels, copy, filter, &places);
        }
        stk_store_samples(sample_at(sinc, &sinc->out, block + i, 0), sinc->out.type, results,
                          sinc->range, places.count * sinc->channels);
    }
}

void stk_sinc_resample(stk_simd level, const stk_sinc *sinc, void *scratch)
{
    stk_sinc_dots *const dots = STK_IF_AVX2(level, stk_sinc_dots_avx2, stk_sinc_dots_portable);
    const int64_t end = sinc->out.start + sinc->out.length;

    for (int64_t next = sinc->out.start; next < end;) {
        const int first = (int)(next % STK_SINC_BLOCK);
        const int count = (int)STK_MIN(end - next, STK_SINC_BLOCK - first);

        resample_block(dots, sinc, next - first, first, first + count, scratch);
        next += count;
    }
}
