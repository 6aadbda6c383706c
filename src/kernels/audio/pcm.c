#include "kernels/audio/pcm.h"

#include "os/simd.h"

STK_SPECIALIZED void mix(float *restrict to, const float *restrict from, int64_t length,
                         int channels)
{
    const float weight = 1 / (float)channels;

    for (int64_t i = 0; i < length; i++) {
        float sum = from[i * channels] * weight;
        for (int c = 1; c < channels; c++)
            sum += from[i * channels + c] * weight;
        to[i] = sum;
    }
}

void stk_downmix(float *to, const float *from, int64_t length, int channels)
{
    if (channels == 2)
        mix(to, from, length, 2);
    else
        mix(to, from, length, channels);
}

void stk_scale_int16(float *restrict to, const int16_t *restrict from, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        to[i] = (float)from[i] * 0x1p-15f;
}

STK_SPECIALIZED void interleave(void *restrict to, stk_type type, int64_t step,
                                const int32_t *restrict from, int bits, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const int32_t wide = (int32_t)((uint32_t)from[i] << (32 - bits));
        if (type == STK_FLOAT32)
            ((float *)to)[i * step] = (float)wide * 0x1p-31f;
        else if (type == STK_INT32)
            ((int32_t *)to)[i * step] = wide;
        else
            ((int16_t *)to)[i * step] = (int16_t)(wide >> 16);
    }
}

void stk_interleave_channel(void *to, stk_type type, int step, const int32_t *from, int bits,
                            int64_t count)
{
    if (type == STK_FLOAT32 && step == 1)
        interleave(to, STK_FLOAT32, 1, from, bits, count);
    else
        interleave(to, type, step, from, bits, count);
}
