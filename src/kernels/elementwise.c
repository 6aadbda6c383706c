#define STK_LOOPS stk_loops_portable
#include "kernels/elementwise_loops.h"

const stk_loops *stk_loops_for(stk_simd level)
{
    return STK_IF_AVX2(level, &stk_loops_avx2, &stk_loops_portable);
}
