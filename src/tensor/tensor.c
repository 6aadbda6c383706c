#include "tensor/tensor.h"

#include "base/arith.h"
#include "base/limit.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

int64_t stk_tensor_volume(const stk_tensor *tensor)
{
    int64_t volume = 1;
    for (int axis = 0; axis < tensor->ndim; axis++)
        volume *= tensor->shape[axis];
    return volume;
}

size_t stk_tensor_bytes(const stk_tensor *tensor)
{
    return (size_t)stk_tensor_volume(tensor) * stk_type_size(tensor->type);
}

bool stk_tensor_is_dense(const stk_tensor *tensor)
{
    int64_t stride = (int64_t)stk_type_size(tensor->type);
    for (int axis = tensor->ndim - 1; axis >= 0; axis--) {
        if (tensor->shape[axis] != 1 && tensor->strides[axis] != stride)
            return false;
        stride *= tensor->shape[axis];
    }
    return true;
}

void stk_tensor_set_dense_strides(stk_tensor *tensor)
{
    int64_t stride = (int64_t)stk_type_size(tensor->type);
    for (int axis = tensor->ndim - 1; axis >= 0; axis--) {
        tensor->strides[axis] = stride;
        stride *= tensor->shape[axis];
    }
}

void stk_tensor_set_layout(stk_tensor *tensor, const char *layout)
{
    int length = 0;
    for (; length < STK_MAX_RANK && layout[length]; length++)
        tensor->layout[length] = layout[length];
    tensor->layout[length] = '\0';
}

int stk_tensor_axis(const stk_tensor *tensor, char letter)
{
    for (int axis = 0; tensor->layout[axis]; axis++)
        if (tensor->layout[axis] == letter)
            return axis;
    return -1;
}

stk_status stk_tensor_check(const stk_tensor *tensor)
{
    int64_t bytes = (int64_t)stk_type_size(tensor->type);
    bool empty = false;

    if (bytes == 0)
        return stk_fail(STK_ERROR_DATA, "%d is not an element type", tensor->type);
    if (tensor->ndim < 0)
        return stk_fail(STK_ERROR_DATA, "a sample cannot have %d dimensions", tensor->ndim);
    STK_TRY(stk_check_limit(STK_LIMIT_RANK, tensor->ndim));
    if (tensor->layout[0] && strnlen(tensor->layout, sizeof tensor->layout) != (size_t)tensor->ndim)
        return stk_fail(STK_ERROR_DATA, "the layout '%.*s' does not fit a sample of %d dimensions",
                        STK_MAX_RANK, tensor->layout, tensor->ndim);
    /* Even an empty tensor's strides must not overflow. */
    for (int axis = 0; axis < tensor->ndim; axis++) {
        const int64_t extent = tensor->shape[axis];
        if (extent < 0 || !stk_checked_mul(bytes, STK_MAX(extent, 1), &bytes))
            return stk_fail(STK_ERROR_DATA, "%s is not a possible shape",
                            stk_describe(tensor).text);
        empty |= extent == 0;
    }
    return stk_check_limit(STK_LIMIT_SAMPLE_BYTES, empty ? 0 : bytes);
}

bool stk_tensor_same_shape(const stk_tensor *a, const stk_tensor *b)
{
    if (a->ndim != b->ndim)
        return false;
    for (int axis = 0; axis < a->ndim; axis++)
        if (a->shape[axis] != b->shape[axis])
            return false;
    return true;
}

stk_tensor stk_unknown_tensor(void)
{
    stk_tensor tensor = {.type = STK_NO_TYPE, .ndim = STK_UNKNOWN, .layout = STK_UNKNOWN_LAYOUT};
    for (int axis = 0; axis < STK_MAX_RANK; axis++)
        tensor.shape[axis] = STK_UNKNOWN;
    return tensor;
}

bool stk_tensor_is_known(const stk_tensor *tensor)
{
    for (int axis = 0; axis < tensor->ndim; axis++)
        if (tensor->shape[axis] < 0)
            return false;
    return tensor->type != STK_NO_TYPE && tensor->ndim >= 0;
}

stk_status stk_tensor_expect(const stk_tensor *tensor, const stk_tensor *expected)
{
    if (tensor->type != expected->type && tensor->type != STK_NO_TYPE &&
        expected->type != STK_NO_TYPE)
        return stk_fail(STK_ERROR_DATA, "expected the type %s, but got %s",
                        stk_type_name(expected->type), stk_type_name(tensor->type));
    if (tensor->ndim != expected->ndim && tensor->ndim >= 0 && expected->ndim >= 0)
        return stk_fail(STK_ERROR_DATA, "expected %d dimensions, but got %d", expected->ndim,
                        tensor->ndim);
    if (stk_layout_is_known(tensor) && stk_layout_is_known(expected) &&
        strcmp(tensor->layout, expected->layout) != 0)
        return stk_fail(STK_ERROR_DATA, "expected the layout '%s', but got '%s'", expected->layout,
                        tensor->layout);
    return STK_OK;
}

void stk_tensor_narrow(stk_tensor *view, int axis, int64_t start, int64_t extent)
{
    if (extent > 0 && start != 0)
        view->data = (char *)view->data + start * view->strides[axis];
    view->shape[axis] = extent;
}

void stk_tensor_reverse(stk_tensor *view, int axis)
{
    if (stk_tensor_volume(view) == 0)
        return;
    view->data = (char *)view->data + (view->shape[axis] - 1) * view->strides[axis];
    view->strides[axis] = -view->strides[axis];
}

stk_description stk_describe(const stk_tensor *tensor)
{
    stk_description out;
    char *at = out.text;

    at += sprintf(at, "%s (%s", tensor->type == STK_NO_TYPE ? "?" : stk_type_name(tensor->type),
                  tensor->ndim == STK_UNKNOWN ? "..." : "");
    for (int axis = 0; axis < STK_MIN(tensor->ndim, STK_MAX_RANK); axis++) {
        at += sprintf(at, "%s", axis ? ", " : "");
        at += tensor->shape[axis] == STK_UNKNOWN ? sprintf(at, "?")
                                                 : sprintf(at, "%" PRId64, tensor->shape[axis]);
    }
    const bool has_layout = tensor->layout[0] && stk_layout_is_known(tensor);
    sprintf(at, ")%s%.*s", has_layout ? " " : "", has_layout ? STK_MAX_RANK : 0, tensor->layout);
    return out;
}
