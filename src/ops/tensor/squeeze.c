#include "ops/common/axes.h"
#include "ops/common/describe.h"
#include "ops/common/view.h"

#include <inttypes.h>

/* An empty tensor may lose any axes, as long as it stays empty. */
static stk_status check_extents(const stk_tensor *in, const stk_axes *axes)
{
    for (int axis = 0; axis < in->ndim; axis++)
        if (!stk_axes_have(axes, axis) && stk_may_equal(in->shape[axis], 0))
            return STK_OK;
    for (int i = 0; i < axes->count; i++) {
        const int64_t extent = in->shape[axes->at[i]];

        if (!stk_may_equal(extent, 1))
            return stk_fail(STK_ERROR_DATA,
                            "only an axis of extent 1 can be removed; axis %d has %" PRId64,
                            axes->at[i], extent);
    }
    return STK_OK;
}

static stk_status squeeze(const stk_workspace *ws, stk_tensor *view)
{
    const stk_axes_args *args = stk_args(ws);
    stk_axes axes;

    if (!stk_axes_are_known(ws, args, view)) {
        stk_forget_axes(view);
        return STK_OK;
    }
    STK_TRY(stk_resolve_axes(args, view->ndim, view->layout, &axes));
    STK_TRY(check_extents(view, &axes));
    stk_drop_axes(view, &axes);
    return STK_OK;
}

static stk_status infer(stk_workspace *ws)
{
    if (!stk_axes_given(ws, stk_args(ws)))
        return stk_fail(STK_ERROR_ARGUMENT, "give the axes to remove, by 'axes' or 'axis_names'");
    STK_TRY(stk_check_axes(ws, stk_args(ws)));
    return stk_infer_view(ws, squeeze);
}

static stk_status run(stk_workspace *ws)
{
    return stk_run_view(ws, squeeze);
}

const stk_op stk_op_squeeze = {
    .size = sizeof(stk_op),
    .name = "squeeze",
    .doc = "Removes the given axes, which must have an extent of 1.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = stk_varying_axes_params,
    .args_size = sizeof(stk_axes_args),
    .traits = STK_VIEW_TRAITS,
    .infer = infer,
    .run = run,
    .launch = run,
};
