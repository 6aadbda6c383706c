#include "kernels/enhance_loops.h"

const stk_enhance_kernels *stk_enhance_kernels_for(stk_simd level)
{
    static const stk_enhance_kernels portable = STK_ENHANCE_KERNELS;

#if defined(__x86_64__)
    if (level == STK_SIMD_AVX2)
        return &stk_enhance_kernels_avx2;
#else
    (void)level;
#endif
    return &portable;
}
