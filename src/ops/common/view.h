/* Tensors seen in another way, without a copy. */
#ifndef STK_OPS_COMMON_VIEW_H
#define STK_OPS_COMMON_VIEW_H

#include <stoker/op.h>

#define STK_VIEW_TRAITS (STK_OP_STRIDED | STK_OP_OWN_MEMORY)

/* For an operator whose result is a view of its input, one function serves both `infer` and `run`:
 * it changes a copy of the input's description into the result's. */
typedef stk_status stk_view_change(const stk_workspace *ws, stk_tensor *view);

static inline stk_status stk_infer_view(stk_workspace *ws, stk_view_change *change)
{
    return change(ws, stk_output_like(ws, 0, stk_input(ws, 0)));
}

static inline stk_status stk_run_view(stk_workspace *ws, stk_view_change *change)
{
    stk_tensor view = *stk_input(ws, 0);

    STK_TRY(change(ws, &view));
    stk_view_output(ws, 0, 0, &view);
    return STK_OK;
}

/* `in` as NumPy broadcasts it to the shape of `model`, which it must fit. */
static inline stk_tensor stk_broadcast_view(const stk_tensor *in, const stk_tensor *model)
{
    stk_tensor view = *model;

    view.data = in->data;
    view.type = in->type;
    for (int axis = 0; axis < model->ndim; axis++) {
        const int own = axis + in->ndim - model->ndim;

        view.strides[axis] = own < 0 || in->shape[own] == 1 ? 0 : in->strides[own];
    }
    return view;
}

#endif
