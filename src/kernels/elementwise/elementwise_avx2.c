#define STK_LOOPS stk_elementwise_loops_avx2
#include "kernels/elementwise/loops.h"
