#include "kernels/convolve/box_loops.h"

void stk_box_blur_avx2(const stk_box_blur_task *task, void *scratch)
{
    blur(task, scratch);
}
