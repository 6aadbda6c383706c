#include "ops/common/axes.h"

#include "ops/common/arguments.h"
#include "tensor/tensor.h"

#include <inttypes.h>
#include <string.h>

#define AXES_PARAMS(varying)                                                                       \
    STK_PARAM(INTS, stk_axes_args, axes, .optional = true, .per_sample = (varying),                \
              .max_count = STK_MAX_RANK,                                                           \
              .doc = "The axes to work on, by number. Negative ones count from the last."),        \
        STK_PARAM(STRING, stk_axes_args, axis_names, .optional = true,                             \
                  .doc = "Instead of `axes`: the same by their letters in the input's layout.")

const stk_param stk_axes_params[] = {AXES_PARAMS(false), {0}};
const stk_param stk_varying_axes_params[] = {AXES_PARAMS(true), {0}};

stk_axes stk_all_axes(int ndim)
{
    stk_axes axes = {.count = ndim, .mask = (1u << ndim) - 1};

    for (int axis = 0; axis < ndim; axis++)
        axes.at[axis] = axis;
    return axes;
}

bool stk_axes_given(const stk_workspace *ws, const stk_axes_args *args)
{
    return args->axis_names || stk_given(ws, &args->axes);
}

stk_status stk_check_axes(const stk_workspace *ws, const stk_axes_args *args)
{
    return STK_NOT_BOTH(ws, args, axes, axis_names);
}

bool stk_axes_are_known(const stk_workspace *ws, const stk_axes_args *args, const stk_tensor *in)
{
    return in->ndim != STK_UNKNOWN && stk_is_known(ws, &args->axes) &&
           (!args->axis_names || stk_layout_is_known(in));
}

static stk_status add_axis(stk_axes *axes, int ndim, int64_t number)
{
    if (number < -ndim || number >= ndim)
        return stk_fail(STK_ERROR_DATA, "an input of %d dimensions has no axis %" PRId64, ndim,
                        number);
    const int axis = (int)(number < 0 ? number + ndim : number);
    if (stk_axes_have(axes, axis))
        return stk_fail(STK_ERROR_ARGUMENT, "axis %d is named twice", axis);
    axes->at[axes->count++] = axis;
    axes->mask |= 1u << axis;
    return STK_OK;
}

stk_status stk_resolve_axes(const stk_axes_args *args, int ndim, const char *layout, stk_axes *axes)
{
    *axes = (stk_axes){0};
    for (int64_t i = 0; i < args->axes.count; i++)
        STK_TRY(add_axis(axes, ndim, args->axes.at[i]));
    for (const char *name = args->axis_names; name && *name; name++) {
        const char *letter = strchr(layout, *name);
        if (!letter)
            return stk_fail(STK_ERROR_DATA,
                            "the input has no axis '%c': its layout is '%s'; set 'axes' or "
                            "'axis_names'",
                            *name, layout);
        STK_TRY(add_axis(axes, ndim, letter - layout));
    }
    return STK_OK;
}

stk_status stk_find_axes(const stk_workspace *ws, const stk_axes_args *args, const stk_tensor *in,
                         stk_axes *axes)
{
    if (stk_axes_given(ws, args))
        return stk_resolve_axes(args, in->ndim, in->layout, axes);
    *axes = stk_all_axes(in->ndim);
    return STK_OK;
}

void stk_drop_axes(stk_tensor *tensor, const stk_axes *axes)
{
    const bool has_letters = tensor->layout[0] && stk_layout_is_known(tensor);
    int kept = 0;

    for (int axis = 0; axis < tensor->ndim; axis++) {
        if (stk_axes_have(axes, axis))
            continue;
        tensor->shape[kept] = tensor->shape[axis];
        tensor->strides[kept] = tensor->strides[axis];
        if (has_letters)
            tensor->layout[kept] = tensor->layout[axis];
        kept++;
    }
    tensor->ndim = kept;
    if (has_letters)
        tensor->layout[kept] = '\0';
}
