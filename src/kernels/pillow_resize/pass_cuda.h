/* One axis of Pillow's resizing on the GPU. The host works out the weights. */
#ifndef STK_KERNELS_PILLOW_RESIZE_PASS_CUDA_H
#define STK_KERNELS_PILLOW_RESIZE_PASS_CUDA_H

#include "kernels/pillow_resize/axis.h"

#include <stoker/kernel.h>

enum { STK_PILLOW_PASS_THREADS = 256 };

/* The int32 of an output pixel's entry in the table. */
enum { STK_PILLOW_FIRST, STK_PILLOW_COUNT, STK_PILLOW_WEIGHTS };

/* A thread for each byte of the output. */
typedef struct stk_pillow_pass_job {
    stk_address out, in, table;
    int64_t out_stride, in_stride;
    int64_t rows, length, channels; /* of the output */
    int64_t pitch;                  /* from one entry to the next */
    bool goes_down;
} stk_pillow_pass_job;

extern const stk_kernel stk_kernel_pillow_pass;

#endif
