#include "ops/reductions/totals.h"

stk_status stk_begin_totals(stk_workspace *ws, stk_fold_kind kind, stk_type type, int64_t groups,
                            stk_fold *fold)
{
    *fold = (stk_fold){.kind = kind, .type = stk_fold_input_type(kind, type)};
    fold->totals = stk_scratch(ws, (size_t)groups * stk_type_size(stk_fold_total_type(fold)));
    if (!fold->totals)
        return STK_ERROR_MEMORY;
    stk_fold_start(fold, groups);
    return STK_OK;
}
