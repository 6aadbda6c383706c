#include "kernels/warp/grid_loops.h"

void stk_sample_grid(stk_simd level, const stk_grid_task *task)
{
    STK_IF_AVX2(level, stk_sample_grid_avx2, sample)(task);
}
