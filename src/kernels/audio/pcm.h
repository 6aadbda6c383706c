/* Samples as decoders give them. No arrays overlap. */
#ifndef STK_KERNELS_AUDIO_PCM_H
#define STK_KERNELS_AUDIO_PCM_H

#include <stoker/types.h>

/* The mean of interleaved channels. */
void stk_downmix(float *to, const float *from, int64_t length, int channels);

/* Divides by 2^15. */
void stk_scale_int16(float *to, const int16_t *from, int64_t count);

/* Writes samples of that many bits to every `step`th element of an array of int16, int32 or
 * float32. Integers get them as their highest bits, and floats divided by 2^(bits - 1). */
void stk_interleave_channel(void *to, stk_type type, int step, const int32_t *from, int bits,
                            int64_t count);

#endif
