#include "kernels/sinc/dot.h"

static float dot(const float *samples, const float *row, float blend, int taps)
{
    float sums[STK_SINC_LANES] = {0};

    for (const float *end = samples + taps; samples < end; samples += STK_SINC_LANES) {
        const float *differences = row + STK_SINC_LANES;

        for (int lane = 0; lane < STK_SINC_LANES; lane++)
            sums[lane] += (row[lane] + blend * differences[lane]) * samples[lane];
        row = differences + STK_SINC_LANES;
    }
    return ((sums[0] + sums[1]) + (sums[2] + sums[3])) +
           ((sums[4] + sums[5]) + (sums[6] + sums[7]));
}

void stk_sinc_dots_portable(float *restrict out, int64_t out_stride, const float *samples,
                            const stk_sinc_filter *filter, const stk_sinc_places *places)
{
    for (int i = 0; i < places->count; i++)
        out[i * out_stride] = dot(samples + places->sample[i], filter->table + places->row[i],
                                  places->blend[i], filter->taps);
}
