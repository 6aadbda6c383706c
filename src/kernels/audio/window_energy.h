/* The energy of a signal in a sliding window. */
#ifndef STK_KERNELS_AUDIO_WINDOW_ENERGY_H
#define STK_KERNELS_AUDIO_WINDOW_ENERGY_H

#include <stdint.h>

/* For each sample, the sum of the squares of the `window` samples that end with it. Zeros precede
 * the signal. Returns the greatest sum that is not NaN, or 0. */
double stk_window_energies(double *energies, const float *signal, int64_t length, int64_t window);

#endif
