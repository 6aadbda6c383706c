#include "kernels/convolve/box_loops.h"

size_t stk_box_blur_scratch_size(const stk_box_blur_task *task)
{
    const int64_t margins = 2 * (box_for(task->sigma).reach + 1);

    return (size_t)(((task->height + 3) * task->width + margins) * task->channels);
}

void stk_box_blur(stk_simd level, const stk_box_blur_task *task, void *scratch)
{
    STK_IF_AVX2(level, stk_box_blur_avx2, blur)(task, scratch);
}
