/* Mixing a signal with scaled noise. */
#ifndef STK_KERNELS_AUDIO_ADD_SIGNAL_H
#define STK_KERNELS_AUDIO_ADD_SIGNAL_H

#include <stdint.h>

/* Multiplies each channel of `noise` by its gain, and adds `signal` to it. Both have the shape
 * (length, channels). A gain of 0 gives the signal, even where the noise is not finite. */
void stk_scale_and_add_signal(float *noise, const double *gains, const float *signal,
                              int64_t length, int64_t channels);

#endif
