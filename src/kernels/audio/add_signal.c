#include "kernels/audio/add_signal.h"

/* In double, because the gain of very faint noise may not fit a float. */
static inline void mix_channel(float *restrict noise, double gain, const float *restrict signal,
                               int64_t length, int64_t step)
{
    for (int64_t i = 0; i < length * step; i += step)
        noise[i] = gain == 0 ? signal[i] : (float)(signal[i] + gain * noise[i]);
}

void stk_scale_and_add_signal(float *noise, const double *gains, const float *signal,
                              int64_t length, int64_t channels)
{
    if (channels == 1) /* A constant step lets the compiler vectorise. */
        mix_channel(noise, gains[0], signal, length, 1);
    else
        for (int64_t c = 0; c < channels; c++)
            mix_channel(noise + c, gains[c], signal + c, length, channels);
}
