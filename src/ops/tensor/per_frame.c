#include "ops/common/describe.h"
#include "ops/common/view.h"

#include <string.h>

typedef struct {
    bool replace;
} per_frame_args;

static const stk_param params[] = {
    STK_PARAM(BOOL, per_frame_args, replace,
              .doc = "Whether to rename a first axis that has another letter, rather than fail."),
    {0},
};

static stk_status mark(const stk_workspace *ws, stk_tensor *view)
{
    const per_frame_args *args = stk_args(ws);

    if (view->ndim == 0)
        return stk_fail(STK_ERROR_DATA, "a scalar cannot be a sequence");
    if (!stk_rank_and_layout_are_known(view)) {
        stk_tensor_set_layout(view, STK_UNKNOWN_LAYOUT);
        return STK_OK;
    }
    if (!view->layout[0]) {
        memset(view->layout, '*', (size_t)view->ndim);
        view->layout[view->ndim] = '\0';
    } else if (view->layout[0] != 'F' && !args->replace) {
        return stk_fail(STK_ERROR_DATA, "the layout '%s' does not start with 'F'; set 'replace'",
                        view->layout);
    }
    view->layout[0] = 'F';
    return STK_OK;
}

static stk_status infer(stk_workspace *ws)
{
    return stk_infer_view(ws, mark);
}

static stk_status run(stk_workspace *ws)
{
    return stk_run_view(ws, mark);
}

const stk_op stk_op_per_frame = {
    .size = sizeof(stk_op),
    .name = "per_frame",
    .doc = "Marks the input as a sequence, by naming its first axis F. If it has no layout, the "
           "other axes are named *.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(per_frame_args),
    .traits = STK_VIEW_TRAITS,
    .infer = infer,
    .run = run,
    .launch = run,
};
