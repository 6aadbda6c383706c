#include "ops/common/axes.h"
#include "ops/common/describe.h"
#include "ops/common/view.h"
#include "ops/tensor/new_shape.h"
#include "tensor/tensor.h"

#include <inttypes.h>

typedef struct {
    stk_ints perm;
    bool transpose_layout;
    const char *output_layout;
} transpose_args;

static const stk_param params[] = {
    STK_PARAM(INTS, transpose_args, perm, .optional = true, .max_count = STK_MAX_RANK,
              .doc = "For each axis of the result, the input's axis that it is: [2, 0, 1] takes "
                     "HWC to CHW. By default the axes are reversed."),
    STK_PARAM(BOOL, transpose_args, transpose_layout, .value = true,
              .doc = "Whether the layout's letters move with their axes."),
    STK_PARAM(STRING, transpose_args, output_layout,
              .doc = "The result's layout, whatever the input's is."),
    {0},
};

static stk_status find_order(const stk_ints *perm, int ndim, stk_axes *order)
{
    if (perm->count == 0) {
        for (int axis = 0; axis < ndim; axis++)
            order->at[axis] = ndim - 1 - axis;
        return STK_OK;
    }
    if (perm->count != ndim)
        return stk_fail(STK_ERROR_DATA, "'perm' has %" PRId64 " axes, but the input has %d",
                        perm->count, ndim);
    return stk_resolve_axes(&(stk_axes_args){.axes = *perm}, ndim, "", order);
}

static stk_status transpose(const stk_workspace *ws, stk_tensor *view)
{
    const transpose_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0);
    stk_axes order = {0};

    if (in->ndim == STK_UNKNOWN) {
        stk_forget_axes(view);
        view->ndim = args->perm.count ? (int)args->perm.count : STK_UNKNOWN;
    }
    const bool move_letters = args->transpose_layout && in->layout[0] && stk_layout_is_known(view);

    STK_TRY(find_order(&args->perm, view->ndim, &order));
    for (int axis = 0; axis < in->ndim; axis++) {
        view->shape[axis] = in->shape[order.at[axis]];
        view->strides[axis] = in->strides[order.at[axis]];
        if (move_letters)
            view->layout[axis] = in->layout[order.at[axis]];
    }
    return args->output_layout[0] ? stk_name_axes(view, args->output_layout) : STK_OK;
}

static stk_status infer(stk_workspace *ws)
{
    return stk_infer_view(ws, transpose);
}

static stk_status run(stk_workspace *ws)
{
    return stk_run_view(ws, transpose);
}

const stk_op stk_op_transpose = {
    .size = sizeof(stk_op),
    .name = "transpose",
    .doc = "Puts the axes in another order.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(transpose_args),
    .traits = STK_VIEW_TRAITS,
    .infer = infer,
    .run = run,
    .launch = run,
};
