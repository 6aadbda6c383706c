#include "kernels/color/enhance_loops.h"

const stk_enhance_kernels stk_enhance_kernels_avx2 = STK_ENHANCE_KERNELS;
