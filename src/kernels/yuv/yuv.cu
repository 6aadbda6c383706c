#include "kernels/yuv/pixel.h"
#include "kernels/yuv/yuv_cuda.h"

STK_KERNEL(convert_yuv, stk_yuv_job, STK_YUV_THREADS)
{
    const int64_t frame = block / job->frame_blocks;
    const uint32_t pixel = (uint32_t)(block - frame * job->frame_blocks) * STK_YUV_THREADS + thread;
    const uint32_t y = pixel / job->width, x = pixel - y * job->width;

    if (y >= (uint32_t)job->height)
        return;
    const stk_address from = job->from + frame * job->frame_bytes;
    int32_t samples[3];

    STK_UNROLL
    for (int i = 0; i < 3; i++) {
        const int64_t row = (job->top + y) >> (i ? job->format.shift_y : 0);
        const int64_t column = (job->left + x) >> (i ? job->format.shift_x : 0);
        samples[i] = yuv_sample(
            STK_READ(uint8_t, from + job->plane_offsets[i] + row * job->plane_strides[i]), column,
            job->format.is_deep);
    }
    void *to = STK_WRITE(void, job->to + frame * job->to_strides[0] + y * job->to_strides[1] +
                                   x * job->to_strides[2]);
    for (int c = 0; c < job->channels; c++)
        store_yuv_channel(to, c, job->type, STK_READ(stk_yuv_matrix, from), c, samples,
                          job->format.is_deep, job->white);
}
