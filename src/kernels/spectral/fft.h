/* The tables for the Fourier transform of a real signal of any length.
 *
 * A signal of even length is taken for half as many complex points. Those are transformed in place,
 * by passes of radix 2, 3, 4 and 5 that leave the frequencies out of order. If their number has
 * another prime factor, the transform becomes a convolution with a chirp (Bluestein's method), and
 * the passes are those of a larger power of two. */
#ifndef STK_KERNELS_SPECTRAL_FFT_H
#define STK_KERNELS_SPECTRAL_FFT_H

#include "kernels/common/scratch_layout.h"

enum { STK_MAX_FFT_SIZE = 1 << 27, STK_MAX_FFT_PASSES = 28 };

/* Aligned so that the GPU moves it in one access. */
typedef struct __attribute__((aligned(8))) stk_complex {
    float re, im;
} stk_complex;

typedef struct stk_fft {
    int32_t size;   /* of the real signal */
    int32_t points; /* complex ones */
    int32_t span;   /* what the passes transform: `points`, unless there is a chirp */
    int32_t pass_count;
    uint8_t radices[STK_MAX_FFT_PASSES];
    stk_complex *twiddles; /* the `span` roots of unity */
    int32_t *order;        /* where the passes leave each frequency */
    stk_complex *splits;   /* for an even size: what parts the even samples from the odd ones */
    stk_complex *chirp, *chirp_spectrum; /* the second in the passes' order */
} stk_fft;

static inline int64_t stk_bin_count(int64_t fft_size)
{
    return fft_size / 2 + 1;
}

/* Fills the tables, if the layout has memory. */
void stk_plan_fft(stk_fft *fft, int32_t size, stk_scratch_layout *layout);

#endif
