/* Takes an operator's input to its output a stretch at a time, by way of real numbers. */
#ifndef STK_OPS_NOISE_STRETCHES_H
#define STK_OPS_NOISE_STRETCHES_H

#include "kernels/noise/noise_cuda.h"

#include <stoker/gpu.h>

typedef struct stk_stretch {
    const stk_noise_kernels *kernels;
    stk_random stream;
    uint64_t number;
    stk_type type; /* of the values; those past the end of the input are 0 */
    union {
        float floats[STK_STRETCH];
        double doubles[STK_STRETCH];
    };
} stk_stretch;

/* Has `disturb` change the values of each stretch, which have `type`: float32 or float64. */
void stk_disturb_stretches(stk_workspace *ws, stk_type type,
                           void (*disturb)(stk_stretch *stretch, const void *args));

/* For a job on the GPU. */
stk_noisy_data stk_noisy_data_of(const stk_workspace *ws);

#endif
