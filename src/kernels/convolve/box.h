/* Pillow's Gaussian blur, bit for bit: three passes of a box along each axis, each rounded to
 * bytes. A box has a fraction of a pixel at either end, and the border repeats. */
#ifndef STK_KERNELS_CONVOLVE_BOX_H
#define STK_KERNELS_CONVOLVE_BOX_H

#include "os/simd.h"

#include <stddef.h>

enum { STK_BOX_MAX_SIGMA = 100 }; /* so that the sum of a box has 16 bits */

typedef struct stk_box_blur_task {
    uint8_t *to;
    const uint8_t *from; /* dense and HWC, like `to` */
    int64_t height, width, channels;
    float sigma;
} stk_box_blur_task;

size_t stk_box_blur_scratch_size(const stk_box_blur_task *task);
void stk_box_blur(stk_simd level, const stk_box_blur_task *task, void *scratch);
void stk_box_blur_avx2(const stk_box_blur_task *task, void *scratch);

#endif
