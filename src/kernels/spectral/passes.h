/* The passes of an FFT, on one thread. */
#ifndef STK_KERNELS_SPECTRAL_PASSES_H
#define STK_KERNELS_SPECTRAL_PASSES_H

#include "kernels/spectral/butterflies.h"
#include "os/simd.h"

/* Cuts each transform of `length` points into `radix` shorter ones. */
STK_SPECIALIZED void run_pass(point *restrict data, const stk_fft *fft, int64_t length, int radix)
{
    const stk_complex *twiddles = fft->twiddles;
    const int64_t span = fft->span, gap = length / radix, turn = span / length;

    for (point *group = data; group < data + span; group += length) {
        butterfly(group, radix, gap, twiddles, 0);
        for (int64_t j = 1; j < gap; j++)
            butterfly(group + j, radix, gap, twiddles, j * turn);
    }
}

/* Left to itself, GCC calls butterfly(), and that takes several times as long. */
__attribute__((flatten)) static void run_passes(point *data, const stk_fft *fft)
{
    int64_t length = fft->span;

    for (int i = 0; i < fft->pass_count; length /= fft->radices[i++]) {
        if (fft->radices[i] == 2)
            run_pass(data, fft, length, 2);
        else if (fft->radices[i] == 3)
            run_pass(data, fft, length, 3);
        else if (fft->radices[i] == 4)
            run_pass(data, fft, length, 4);
        else
            run_pass(data, fft, length, 5);
    }
}

#endif
