/* stk_preemphasize() between any types. It computes in floats, unless the input is float64. */
#ifndef STK_KERNELS_AUDIO_PREEMPHASIS_CUDA_H
#define STK_KERNELS_AUDIO_PREEMPHASIS_CUDA_H

#include "kernels/audio/preemphasis.h"

#include <stoker/kernel.h>

enum { STK_PREEMPHASIS_THREADS = 256, STK_PREEMPHASIS_PER_BLOCK = 4 * STK_PREEMPHASIS_THREADS };

typedef struct stk_preemphasis_job {
    stk_address to, from;
    stk_type to_type, from_type;
    stk_preemphasis filter;
} stk_preemphasis_job;

extern const stk_kernel stk_kernel_preemphasize;

#endif
