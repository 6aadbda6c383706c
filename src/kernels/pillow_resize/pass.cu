#include "kernels/pillow_resize/pass_cuda.h"

STK_KERNEL(pillow_pass, stk_pillow_pass_job, STK_PILLOW_PASS_THREADS)
{
    const int64_t element = block * STK_PILLOW_PASS_THREADS + thread;
    const int64_t y = element / job->length, x = element - y * job->length;

    if (y >= job->rows)
        return;
    const int64_t pixel = job->goes_down ? y : x / job->channels;
    const int64_t step = job->goes_down ? job->in_stride : job->channels;
    const int32_t *entry = STK_READ(int32_t, job->table) + pixel * job->pitch;
    const int64_t at = y * job->in_stride + x + (entry[STK_PILLOW_FIRST] - pixel) * step;
    const uint8_t *in = STK_READ(uint8_t, job->in) + at;
    uint32_t sum = 1 << (STK_PILLOW_BITS - 1);

    for (int32_t k = 0; k < entry[STK_PILLOW_COUNT]; k++)
        sum += in[k * step] * (uint32_t)entry[STK_PILLOW_WEIGHTS + k];
    const int32_t level = (int32_t)sum >> STK_PILLOW_BITS;
    uint8_t *out = STK_WRITE(uint8_t, job->out) + y * job->out_stride + x;
    *out = (uint8_t)(level < 0 ? 0 : level > 255 ? 255 : level);
}
