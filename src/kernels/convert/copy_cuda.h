/* Copying between strided tensors on the GPU. The destination is cut into rows, which are dense,
 * and those into slots of 16 aligned bytes, which a thread stores at once. */
#ifndef STK_KERNELS_CONVERT_COPY_CUDA_H
#define STK_KERNELS_CONVERT_COPY_CUDA_H

#include <stoker/kernel.h>

enum { STK_COPY_THREADS = 256, STK_COPY_SLOTS_PER_BLOCK = 2 * STK_COPY_THREADS };

typedef struct stk_copy_axis {
    int64_t extent, to_stride, from_stride;
} stk_copy_axis;

/* In the source, a row is made of equal groups of units, such as the pixels of a mirrored image
 * and their channels. A unit is as many bytes as all addresses allow, up to 4. */
typedef struct stk_copy_job {
    stk_address to, from;
    int64_t slots, slots_per_row, row_bytes;
    int64_t group_units, unit_stride, group_stride;
    int unit_bytes, ndim;
    stk_copy_axis axes[STK_MAX_RANK + 1]; /* that lead to the rows, innermost first */
} stk_copy_job;

extern const stk_kernel stk_kernel_copy;

/* The tensors must not be empty. */
stk_copy_job stk_plan_copy(const stk_tensor *to, const stk_tensor *from);

#endif
