#include "kernels/color/torch_loops.h"

const stk_torch_color_kernels *stk_torch_color_kernels_for(stk_simd level)
{
    static const stk_torch_color_kernels portable = STK_TORCH_COLOR_KERNELS;

    return STK_IF_AVX2(level, &stk_torch_color_kernels_avx2, &portable);
}
