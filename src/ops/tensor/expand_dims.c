#include "ops/common/describe.h"
#include "ops/common/view.h"
#include "ops/tensor/new_shape.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    stk_ints axes;
    const char *new_axis_names;
} expand_args;

static const stk_param params[] = {
    STK_PARAM(INTS, expand_args, axes, .required = true, .per_sample = true,
              .max_count = STK_MAX_RANK,
              .doc = "Where the new axes are in the result. Negative ones count from the last."),
    STK_PARAM(STRING, expand_args, new_axis_names,
              .doc = "A letter for each of them. Without these, the result has no layout."),
    {0},
};

static stk_status insert_axes(const expand_args *args, stk_tensor *view)
{
    const int64_t ndim = view->ndim + args->axes.count;
    bool is_new[STK_MAX_RANK] = {0};
    const char *letters[STK_MAX_RANK] = {0};

    for (int64_t i = 0; i < args->axes.count; i++) {
        int axis = 0;

        STK_TRY(stk_result_axis(args->axes.at[i], ndim, &axis));
        if (is_new[axis])
            return stk_fail(STK_ERROR_ARGUMENT, "axis %d is named twice", axis);
        is_new[axis] = true;
        letters[axis] = args->new_axis_names[0] ? &args->new_axis_names[i] : NULL;
    }
    /* From first to last, so that none moves once it is in place. */
    for (int axis = 0; axis < ndim; axis++)
        if (is_new[axis])
            STK_TRY(stk_insert_axis(view, axis, 1, letters[axis]));
    return STK_OK;
}

static stk_status expand(const stk_workspace *ws, stk_tensor *view)
{
    const expand_args *args = stk_args(ws);
    const int64_t names = (int64_t)strlen(args->new_axis_names);
    const bool axes_known = stk_is_known(ws, &args->axes);

    if (axes_known && names && names != args->axes.count)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "'new_axis_names' needs a letter for each of the %" PRId64
                        " axes; got '%s'",
                        args->axes.count, args->new_axis_names);
    if (axes_known && view->ndim != STK_UNKNOWN)
        return insert_axes(args, view);
    stk_forget_axes(view);
    return STK_OK;
}

static stk_status infer(stk_workspace *ws)
{
    return stk_infer_view(ws, expand);
}

static stk_status run(stk_workspace *ws)
{
    return stk_run_view(ws, expand);
}

const stk_op stk_op_expand_dims = {
    .size = sizeof(stk_op),
    .name = "expand_dims",
    .doc = "Inserts axes of extent 1.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(expand_args),
    .traits = STK_VIEW_TRAITS,
    .infer = infer,
    .run = run,
    .launch = run,
};
