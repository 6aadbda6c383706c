#include "kernels/color/enhance_loops.h"

const stk_enhance_kernels *stk_enhance_kernels_for(stk_simd level)
{
    static const stk_enhance_kernels portable = STK_ENHANCE_KERNELS;

    return STK_IF_AVX2(level, &stk_enhance_kernels_avx2, &portable);
}
