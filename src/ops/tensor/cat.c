/* cat and stack: to stack is to give each input a new axis, and to join them along it. */
#include "base/arith.h"
#include "ops/common/arguments.h"
#include "ops/common/axes.h"
#include "ops/common/describe.h"
#include "ops/tensor/new_shape.h"
#include "tensor/tensor.h"
#include "tensor/type.h"

#include <stoker/gpu.h>

enum { MOST_INPUTS = 999, NO_AXIS = -1 };

typedef struct {
    int64_t axis;
    const char *axis_name;
} cat_args;

typedef struct {
    int axis; /* of the result */
} cat_job;

static const stk_param cat_params[] = {
    STK_PARAM(INT, cat_args, axis,
              .doc = "The axis to join along. A negative one counts from the last."),
    STK_PARAM(STRING, cat_args, axis_name, .optional = true,
              .doc = "Instead of `axis`: its letter in the first input's layout."),
    {0},
};

static const stk_param stack_params[] = {
    STK_PARAM(INT, cat_args, axis,
              .doc = "Where the new axis is in the result. A negative one counts from the last."),
    STK_PARAM(STRING, cat_args, axis_name, .optional = true,
              .doc = "A letter for the new axis. Without one, the result has no layout."),
    {0},
};

/* Checks that `next` fits `all` but along `free_axis`, and adds what it knows. */
static bool merge(stk_tensor *all, const stk_tensor *next, int free_axis)
{
    if (all->type != next->type && all->type != STK_NO_TYPE && next->type != STK_NO_TYPE)
        return false;
    all->type = stk_type_or(all->type, next->type);
    if (next->ndim == STK_UNKNOWN)
        return true;
    if (all->ndim != next->ndim)
        return false;
    for (int axis = 0; axis < all->ndim; axis++) {
        if (axis == free_axis || next->shape[axis] == STK_UNKNOWN)
            continue;
        if (!stk_may_equal(all->shape[axis], next->shape[axis]))
            return false;
        all->shape[axis] = next->shape[axis];
    }
    return true;
}

static stk_status merge_inputs(const stk_workspace *ws, stk_tensor *out, int free_axis)
{
    for (int i = 1; i < stk_input_count(ws); i++)
        if (!merge(out, stk_input(ws, i), free_axis))
            return stk_fail(STK_ERROR_DATA,
                            "the inputs must have one type, and one shape%s; input %d is %s, after "
                            "%s",
                            free_axis == NO_AXIS ? "" : " but for the axis that joins them", i,
                            stk_describe(stk_input(ws, i)).text, stk_describe(out).text);
    return STK_OK;
}

/* Describes the result as the first input, with the rank of any that knows it. */
static stk_tensor *start_output(stk_workspace *ws)
{
    stk_tensor *out = stk_output_like(ws, 0, stk_input(ws, 0));

    for (int i = 1; out->ndim == STK_UNKNOWN && i < stk_input_count(ws); i++) {
        stk_forget_axes(out);
        out->ndim = stk_input(ws, i)->ndim;
    }
    return out;
}

static int64_t total_extent(const stk_workspace *ws, int axis)
{
    int64_t total = 0;

    for (int i = 0; i < stk_input_count(ws); i++) {
        const stk_tensor *in = stk_input(ws, i);

        if (in->ndim == STK_UNKNOWN || in->shape[axis] == STK_UNKNOWN)
            return STK_UNKNOWN;
        if (!stk_checked_add(total, in->shape[axis], &total))
            return INT64_MAX;
    }
    return total;
}

static stk_status setup_cat(stk_workspace *ws)
{
    const cat_args *args = stk_args(ws);
    const stk_axes_args which = {{&args->axis, args->axis_name ? 0 : 1}, args->axis_name};
    stk_tensor *out = start_output(ws);
    cat_job *job = stk_job(ws);
    stk_axes axes;

    if (out->ndim == STK_UNKNOWN || (args->axis_name && !stk_layout_is_known(out))) {
        stk_shape_output(ws, 0, out->type, out->ndim, NULL);
        stk_tensor_set_layout(out, stk_input(ws, 0)->layout);
        return STK_OK;
    }
    STK_TRY(stk_resolve_axes(&which, out->ndim, out->layout, &axes));
    job->axis = axes.at[0];
    STK_TRY(merge_inputs(ws, out, job->axis));
    out->shape[job->axis] = total_extent(ws, job->axis);
    return STK_OK;
}

static stk_status infer_cat(stk_workspace *ws)
{
    const cat_args *args = stk_args(ws);

    STK_TRY(STK_NOT_BOTH(ws, args, axis, axis_name));
    STK_TRY(stk_check_axis_name(args->axis_name));
    return setup_cat(ws);
}

static stk_status setup_stack(stk_workspace *ws)
{
    const cat_args *args = stk_args(ws);
    stk_tensor *out = start_output(ws);
    cat_job *job = stk_job(ws);

    STK_TRY(stk_check_axis_name(args->axis_name));
    STK_TRY(merge_inputs(ws, out, NO_AXIS));
    STK_TRY(stk_insert_axis(out, args->axis, stk_input_count(ws), args->axis_name));
    return out->ndim == STK_UNKNOWN ? STK_OK : stk_result_axis(args->axis, out->ndim, &job->axis);
}

static stk_status run(stk_workspace *ws)
{
    const cat_job *job = stk_job(ws);
    const stk_tensor *out = stk_output(ws, 0);
    int64_t start = 0;

    for (int i = 0; i < stk_input_count(ws) && stk_tensor_volume(out) > 0; i++) {
        stk_tensor part = *stk_input(ws, i), place = *out;

        if (part.ndim < out->ndim)
            STK_TRY(stk_insert_axis(&part, job->axis, 1, NULL));
        stk_tensor_narrow(&place, job->axis, start, part.shape[job->axis]);
        STK_TRY(stk_copy(ws, &place, &part));
        start += part.shape[job->axis];
    }
    return STK_OK;
}

const stk_op stk_op_cat = {
    .size = sizeof(stk_op),
    .name = "cat",
    .doc =
        "Joins the inputs along an axis that they have. They must agree in type and in all other "
        "extents. The result has the first one's layout.",
    .min_inputs = 1,
    .max_inputs = MOST_INPUTS,
    .outputs = 1,
    .params = cat_params,
    .args_size = sizeof(cat_args),
    .job_size = sizeof(cat_job),
    .traits = STK_OP_STRIDED,
    .infer = infer_cat,
    .setup = setup_cat,
    .run = run,
    .launch = run,
};

const stk_op stk_op_stack = {
    .size = sizeof(stk_op),
    .name = "stack",
    .doc = "Joins inputs of one type and shape along a new axis.",
    .min_inputs = 1,
    .max_inputs = MOST_INPUTS,
    .outputs = 1,
    .params = stack_params,
    .args_size = sizeof(cat_args),
    .job_size = sizeof(cat_job),
    .traits = STK_OP_STRIDED,
    .infer = setup_stack,
    .setup = setup_stack,
    .run = run,
    .launch = run,
};
