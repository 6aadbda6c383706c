/* Takes an operator's input to its output a chunk at a time, by way of real numbers. */
#ifndef STK_OPS_NOISE_CHUNKS_H
#define STK_OPS_NOISE_CHUNKS_H

#include "kernels/noise/noise_cuda.h"

#include <stoker/gpu.h>

typedef struct stk_noise_chunk {
    const stk_noise_kernels *kernels;
    stk_random stream;
    uint64_t number;
    stk_type type; /* of the values; those past the end of the input are 0 */
    union {
        float floats[STK_NOISE_CHUNK];
        double doubles[STK_NOISE_CHUNK];
    };
} stk_noise_chunk;

/* Has `add` change the values of each chunk, which have `type`: float32 or float64. */
void stk_add_noise_by_chunks(stk_workspace *ws, stk_type type,
                             void (*add)(stk_noise_chunk *chunk, const void *args));

/* For a job on the GPU. */
stk_noisy_data stk_noisy_data_of(const stk_workspace *ws);

#endif
