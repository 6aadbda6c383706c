#include "kernels/warp/grid_loops.h"

void stk_sample_grid_avx2(const stk_grid_task *task)
{
    sample(task);
}
