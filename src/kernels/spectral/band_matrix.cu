#include "kernels/spectral/spectral_cuda.h"

enum { LINES = STK_LINES_PER_THREAD };

/* Several lines share each weight, and their loads are in flight together. Any beyond the last line
 * repeat the first, and are not stored. */
STK_DEVICE void sum_band(const stk_matrix_job *job, int64_t row, int64_t line)
{
    const stk_device_lines to = job->to, from = job->from;
    const int64_t count = job->count, gap = job->threads_per_row;
    const stk_band band = STK_READ(stk_band, job->bands)[row];
    const float *weights = STK_READ(float, job->weights) + band.offset;
    const float *in = STK_READ(float, from.data) + line * from.line_step;
    float *out = STK_WRITE(float, to.data) + line * to.line_step + row * to.element_step;
    float sums[LINES] = {0};

    for (int32_t i = 0; i < band.count; i++) {
        const float *column = in + (band.first + i) * from.element_step;

        STK_UNROLL
        for (int k = 0; k < LINES; k++)
            sums[k] += column[line + k * gap < count ? k * gap * from.line_step : 0] * weights[i];
    }
    STK_UNROLL
    for (int k = 0; k < LINES; k++)
        if (line + k * gap < count)
            out[k * gap * to.line_step] = sums[k];
}

/* Threads go in the order of the results, so a warp reads adjacent lines, or else adjacent bands of
 * one line. */
STK_KERNEL(sum_bands, stk_matrix_job, STK_SPECTRAL_THREADS)
{
    const bool goes_along = job->to.element_step == 1;
    const int64_t id = block * STK_SPECTRAL_THREADS + thread;
    const int64_t width = goes_along ? job->rows : job->threads_per_row;
    const int64_t slow = id / width, fast = id - slow * width;

    if (id < job->rows * job->threads_per_row)
        sum_band(job, goes_along ? fast : slow, goes_along ? slow : fast);
}
