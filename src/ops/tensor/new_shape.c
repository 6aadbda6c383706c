#include "ops/tensor/new_shape.h"

#include "base/error.h"
#include "base/limit.h"
#include "tensor/tensor.h"

#include <inttypes.h>
#include <string.h>

stk_status stk_result_axis(int64_t number, int64_t ndim, int *axis)
{
    STK_TRY(stk_check_limit(STK_LIMIT_RANK, ndim));
    if (number < -ndim || number >= ndim)
        return stk_fail(STK_ERROR_DATA, "a result of %" PRId64 " dimensions has no axis %" PRId64,
                        ndim, number);
    *axis = (int)(number < 0 ? number + ndim : number);
    return STK_OK;
}

stk_status stk_check_axis_name(const char *name)
{
    if (name && strlen(name) != 1)
        return stk_fail(STK_ERROR_ARGUMENT, "'axis_name' must be one letter, not '%s'", name);
    return STK_OK;
}

static stk_status insert_letter(stk_tensor *tensor, int axis, char letter)
{
    if (tensor->ndim == 0)
        tensor->layout[0] = '\0';
    else if (!tensor->layout[0])
        return stk_fail(STK_ERROR_DATA,
                        "the new axis cannot be named '%c': the input has no layout", letter);
    if (stk_layout_is_known(tensor)) {
        memmove(&tensor->layout[axis + 1], &tensor->layout[axis], (size_t)(STK_MAX_RANK - axis));
        tensor->layout[axis] = letter;
    }
    return STK_OK;
}

stk_status stk_insert_axis(stk_tensor *tensor, int64_t number, int64_t extent, const char *name)
{
    int axis = 0;

    if (tensor->ndim == STK_UNKNOWN) {
        stk_tensor_set_layout(tensor, name ? STK_UNKNOWN_LAYOUT : "");
        return STK_OK;
    }
    STK_TRY(stk_result_axis(number, tensor->ndim + 1, &axis));
    if (name)
        STK_TRY(insert_letter(tensor, axis, *name));
    else
        tensor->layout[0] = '\0';
    for (int later = tensor->ndim++; later > axis; later--) {
        tensor->shape[later] = tensor->shape[later - 1];
        tensor->strides[later] = tensor->strides[later - 1];
    }
    tensor->shape[axis] = extent;
    tensor->strides[axis] = 0;
    return STK_OK;
}

stk_status stk_name_axes(stk_tensor *tensor, const char *layout)
{
    const size_t length = strlen(layout);

    STK_TRY(stk_error_prefix(stk_check_limit(STK_LIMIT_RANK, (int64_t)length),
                             "the layout '%s': ", layout));
    if (length && tensor->ndim != STK_UNKNOWN && (int)length != tensor->ndim)
        return stk_fail(STK_ERROR_DATA, "the layout '%s' does not fit a result of %d dimensions",
                        layout, tensor->ndim);
    stk_tensor_set_layout(tensor, layout);
    return STK_OK;
}
