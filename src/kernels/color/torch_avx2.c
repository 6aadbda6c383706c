#include "kernels/color/torch_loops.h"

const stk_torch_color_kernels stk_torch_color_kernels_avx2 = STK_TORCH_COLOR_KERNELS;
