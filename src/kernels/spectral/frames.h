/* A signal as a row of frames, which may overlap each other and its ends. */
#ifndef STK_KERNELS_SPECTRAL_FRAMES_H
#define STK_KERNELS_SPECTRAL_FRAMES_H

#include "kernels/spectral/spectral.h"

typedef struct stk_framing {
    int64_t length; /* of the signal */
    int64_t first_start, step, count;
    bool reflects; /* about its end samples; otherwise it is zero beyond them */
} stk_framing;

STK_DEVICE float stk_padded_sample(const float *signal, const stk_framing *framing, int64_t at)
{
    if (at >= 0 && at < framing->length)
        return signal[at];
    if (!framing->reflects)
        return 0;
    const int64_t period = STK_MAX(2 * framing->length - 2, 1);
    const int64_t place = (at < 0 ? -at : at) % period;
    return signal[place < framing->length ? place : period - place];
}

/* `edge` has room for two frames, and `scratch` is for transform_lines(). */
void stk_transform_signal(stk_simd level, const stk_line_transform *transform, stk_lines to,
                          const float *signal, const stk_framing *framing, float *edge,
                          void *scratch);

#endif
