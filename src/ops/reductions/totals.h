/* Folds in scratch memory, for the reductions and `normalize`. */
#ifndef STK_OPS_REDUCTIONS_TOTALS_H
#define STK_OPS_REDUCTIONS_TOTALS_H

#include "kernels/reduce/fold.h"

#include <stoker/op.h>

/* Begins a fold of elements of any type. The caller sets its centres. */
stk_status stk_begin_totals(stk_workspace *ws, stk_fold_kind kind, stk_type type, int64_t groups,
                            stk_fold *fold);

#endif
