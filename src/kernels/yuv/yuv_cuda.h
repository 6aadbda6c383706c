/* The conversion of yuv.h on the GPU, with the same bits, for a whole clip. */
#ifndef STK_KERNELS_YUV_YUV_CUDA_H
#define STK_KERNELS_YUV_YUV_CUDA_H

#include "kernels/yuv/yuv.h"

#include <stoker/kernel.h>

enum { STK_YUV_THREADS = 256 };

/* Each frame in `from` is a stk_yuv_matrix and then its planes. */
typedef struct stk_yuv_job {
    stk_address to, from;
    int64_t frame_bytes, plane_offsets[3], plane_strides[3];
    stk_yuv_format format;
    int32_t top, left; /* of the window, in the planes */

    int32_t height, width, channels; /* of the window, as it is stored */
    int32_t frame_blocks;
    int64_t to_strides[3]; /* in bytes: between frames, and between stored rows and columns */
    stk_type type;
    float white;
} stk_yuv_job;

/* A thread for each pixel. */
extern const stk_kernel stk_kernel_convert_yuv;

#endif
