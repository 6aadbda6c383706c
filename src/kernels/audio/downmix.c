#include "kernels/audio/downmix.h"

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
