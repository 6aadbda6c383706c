/* Folds on the GPU, for the reductions and `normalize`. */
#ifndef STK_OPS_REDUCTIONS_GPU_TOTALS_H
#define STK_OPS_REDUCTIONS_GPU_TOTALS_H

#include "kernels/reduce/fold_cuda.h"

#include <stoker/gpu.h>

typedef struct stk_gpu_fold {
    stk_type type;         /* of the elements: any */
    stk_centres centres;   /* for the caller to set */
    stk_partials partials; /* of the tensors so far */
} stk_gpu_fold;

int64_t stk_count_fold_parts(const stk_grouping *grouping);

/* `parts` is the sum of the counts of all the tensors that will be folded in. */
stk_gpu_fold stk_begin_gpu_fold(stk_workspace *ws, stk_fold_kind kind, stk_type type,
                                int64_t groups, int64_t parts);
stk_status stk_gpu_fold_in(stk_workspace *ws, stk_gpu_fold *fold, const stk_grouping *grouping,
                           stk_address elements);
/* Sets `results.in` and runs it. The jobs that follow see the results. */
stk_status stk_finish_gpu_fold(stk_workspace *ws, const stk_gpu_fold *fold, stk_finish_job results);

#endif
