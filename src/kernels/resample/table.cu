#include "kernels/resample/resample_cuda.h"

/* Gives the input pixel under the first tap. */
STK_DEVICE int64_t weigh(const stk_weigh_job *job, int64_t pixel, float *real)
{
    if (job->axis.filter == STK_NEAREST) {
        real[0] = 1;
        return keep_inside(&job->axis, round_down(centre_of(&job->axis, pixel)), 1);
    }
    if (!job->knots)
        return weigh_pixel(&job->axis, &job->print, NULL, pixel, job->table.taps, real,
                           job->table.pitch);
    return weigh_pixel(&job->axis, &job->print, STK_READ(float, job->knots), pixel, job->table.taps,
                       real, job->table.pitch);
}

STK_DEVICE void quantize(int32_t *fixed, const float *real, int32_t taps, int32_t pitch)
{
    quantizer so_far = {0, 0};

    for (int32_t k = 0; k < taps; k++)
        fixed[k * pitch] = quantize_next(&so_far, real[k * pitch]);
}

STK_KERNEL(resample_table, stk_weigh_job, STK_RESAMPLE_THREADS)
{
    const stk_weight_table *table = &job->table;
    const int64_t o = block * STK_RESAMPLE_THREADS + thread;

    if (o >= table->pitch)
        return;
    float *real = STK_WRITE(float, table->real) + o;
    const int64_t first = weigh(job, job->origin + STK_MIN(o, table->count - 1), real);

    STK_WRITE(int64_t, table->first)[o] = first - job->source;
    if (table->fixed)
        quantize(STK_WRITE(int32_t, table->fixed) + o, real, (int32_t)table->taps,
                 (int32_t)table->pitch);
}
