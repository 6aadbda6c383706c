/* The general warp, for any types and coordinates. It works in double precision. */
#include "kernels/common/wide_elements_cuda.h"
#include "kernels/warp/taps.h"
#include "kernels/warp/warp_cuda.h"

STK_DEVICE void blend(const stk_warp *warp, int64_t pixel, const taps *t)
{
    const void *in = t->count ? STK_READ(void, (uintptr_t)warp->in.data) : NULL;
    void *out = STK_WRITE(void, (uintptr_t)warp->out.data);

    for (int64_t channel = 0; channel < warp->channels; channel++) {
        double sum = t->filled;
        for (int i = 0; i < t->count; i++)
            sum += t->weight[i] *
                   stk_load_double(in, warp->in.type, t->pixel[i] * warp->channels + channel);
        stk_store_double(out, warp->out.type, pixel * warp->channels + channel, sum);
    }
}

/* Nearest neighbour within one type keeps every bit. */
STK_DEVICE void copy(const stk_warp_any_job *job, int64_t to, int64_t from)
{
    const int64_t bytes = job->warp.channels * job->in_size;
    const uint8_t *in = STK_READ(uint8_t, (uintptr_t)job->warp.in.data) + from * bytes;
    uint8_t *out = STK_WRITE(uint8_t, (uintptr_t)job->warp.out.data) + to * bytes;

    if (job->in_size >= 4)
        for (int64_t i = 0; i < bytes / 4; i++)
            ((uint32_t *)out)[i] = ((const uint32_t *)in)[i];
    else
        for (int64_t i = 0; i < bytes; i++)
            out[i] = in[i];
}

STK_KERNEL(warp_any, stk_warp_any_job, STK_WARP_THREADS)
{
    const stk_warp *warp = &job->warp;
    const int64_t pixel = block * STK_WARP_THREADS + thread;

    if (pixel >= job->pixels)
        return;
    const int64_t row = pixel / warp->out.extent[0], x = pixel - row * warp->out.extent[0];
    const int64_t z = row / warp->out.extent[1], y = row - z * warp->out.extent[1];
    taps found;

    find_taps(warp, x, y, z, &found);
    if (!warp->linear && warp->in.type == warp->out.type && found.count > 0)
        copy(job, pixel, found.pixel[0]);
    else
        blend(warp, pixel, &found);
}
