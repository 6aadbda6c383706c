/* The compiler vectorises these loops as well as intrinsics would. */
#include "kernels/reduce/fold_loops.h"

stk_fold_loops stk_fold_loops_avx2 = {STK_COMMON_FOLDS};
