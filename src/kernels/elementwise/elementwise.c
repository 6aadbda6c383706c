#define STK_LOOPS stk_elementwise_loops_portable
#include "kernels/elementwise/loops.h"

const stk_elementwise_loops *stk_elementwise_loops_for(stk_simd level)
{
    return STK_IF_AVX2(level, &stk_elementwise_loops_avx2, &stk_elementwise_loops_portable);
}
