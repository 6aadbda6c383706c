/* The portable kernel takes a run of one channel at a time through a block of floats. */
#include "kernels/normalize/normalize.h"

#include "base/arith.h"
#include "kernels/convert/convert.h"

#include <string.h>

enum { BLOCK = 256 };

/* clang-format off */
#define COPY_EACH(bytes) \
    for (int i = 0; i < count; i++) memcpy(to + i * to_stride, from + i * from_stride, bytes); \
    return

static void copy_elements(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                          int64_t size, int count)
{
    switch (size) {
    case 1: COPY_EACH(1);
    case 2: COPY_EACH(2);
    case 4: COPY_EACH(4);
    default: COPY_EACH(8);
    }
}
/* clang-format on */

static void load_bytes(float *restrict to, const uint8_t *restrict from, int64_t stride, int count)
{
    for (int i = 0; i < count; i++)
        to[i] = from[i * stride];
}

static void load(float *to, const stk_strided_pixels *in, const char *from, int count)
{
    const int64_t size = (int64_t)stk_type_size(in->type);
    int64_t dense[BLOCK];

    if (in->pixel_stride == size) {
        stk_convert(to, STK_FLOAT32, from, in->type, count);
    } else if (in->type == STK_UINT8) {
        load_bytes(to, (const uint8_t *)from, in->pixel_stride, count);
    } else if (in->type == STK_FLOAT32) {
        copy_elements((char *)to, size, from, in->pixel_stride, size, count);
    } else {
        copy_elements((char *)dense, size, from, in->pixel_stride, size, count);
        stk_convert(to, STK_FLOAT32, dense, in->type, count);
    }
}

static void store(char *to, const stk_strided_pixels *out, const float *from, int count)
{
    const int64_t size = (int64_t)stk_type_size(out->type);
    int64_t dense[BLOCK];

    if (out->pixel_stride == size) {
        stk_convert(to, out->type, from, STK_FLOAT32, count);
    } else {
        stk_convert(dense, out->type, from, STK_FLOAT32, count);
        copy_elements(to, out->pixel_stride, (const char *)dense, size, size, count);
    }
}

static char *element(const stk_strided_pixels *pixels, int64_t y, int64_t x, int64_t channel)
{
    return pixels->data + y * pixels->row_stride + x * pixels->pixel_stride +
           channel * pixels->channel_stride;
}

static void normalize_run(const stk_normalization *job, int64_t y, int64_t x, int64_t channel)
{
    const int count = (int)STK_MIN(job->width - x, BLOCK);
    const float mean = job->mean[channel], factor = job->factor[channel];
    float values[BLOCK];

    if (channel < job->in_channels)
        load(values, &job->in, element(&job->in, y, x, channel), count);
    else
        memset(values, 0, (size_t)count * sizeof(float));
    for (int i = 0; i < count; i++)
        values[i] = (values[i] - mean) * factor;
    store(element(&job->out, y, x, channel), &job->out, values, count);
}

void stk_normalize_with(stk_simd level, const stk_normalization *job)
{
    if (STK_BY_SIMD(level, stk_normalize_avx2(job), stk_normalize_neon(job), false))
        return;
    for (int64_t y = 0; y < job->height; y++)
        for (int64_t x = 0; x < job->width; x += BLOCK)
            for (int64_t channel = 0; channel < job->out_channels; channel++)
                normalize_run(job, y, x, channel);
}
