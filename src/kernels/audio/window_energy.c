/* The signal is cut into blocks as long as the window, so each window is the tail of one block and
 * the head of the next. Unlike a running sum this never subtracts, and a loud passage leaves no
 * rounding error in the silence after it. */
#include "kernels/audio/window_energy.h"

#include "base/arith.h"

/* For each of the first `count` samples of a block, the energy of all that follow it there. */
static void sum_tails(double *tails, int64_t count, const float *block, int64_t window)
{
    double sum = 0;

    for (int64_t i = window - 1; i >= 0; i--) {
        if (i < count)
            tails[i] = sum;
        sum += (double)block[i] * block[i];
    }
}

double stk_window_energies(double *energies, const float *signal, int64_t length, int64_t window)
{
    double greatest = 0;

    for (int64_t start = 0; start < length; start += window) {
        const int64_t count = STK_MIN(window, length - start);
        double head = 0;

        if (start > 0)
            sum_tails(energies + start, count, signal + start - window, window);
        for (int64_t i = start; i < start + count; i++) {
            head += (double)signal[i] * signal[i];
            energies[i] = start > 0 ? energies[i] + head : head;
            greatest = STK_MAX(energies[i], greatest);
        }
    }
    return greatest;
}
