#ifndef STK_KERNELS_AUDIO_DOWNMIX_H
#define STK_KERNELS_AUDIO_DOWNMIX_H

#include <stdint.h>

/* The mean of interleaved channels. The arrays do not overlap. */
void stk_downmix(float *to, const float *from, int64_t length, int channels);

#endif
