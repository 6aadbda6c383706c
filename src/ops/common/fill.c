#include "ops/common/fill.h"

#include "kernels/convert/convert.h"
#include "ops/common/arguments.h"
#include "ops/common/image_layout.h"
#include "tensor/type.h"

#include <math.h>
#include <string.h>

stk_status stk_check_fill_value(stk_floats values, const stk_tensor *in)
{
    return stk_check_per_channel("fill_value", values.count, "input", stk_channel_count(in));
}

void stk_make_element(void *element, stk_type type, float value)
{
    if (stk_type_is_integer(type))
        value = truncf(value);
    else if (type == STK_BOOL)
        value = value != 0 ? 1 : 0;
    stk_convert(element, type, &value, STK_FLOAT32, 1);
}

stk_status stk_make_filler(stk_workspace *ws, stk_tensor *filler, const void *elements, int axis)
{
    const size_t size = stk_type_size(filler->type);

    memset(filler->strides, 0, sizeof filler->strides);
    if (axis >= 0)
        filler->strides[axis] = (int64_t)size;
    filler->data = stk_upload(ws, elements, axis < 0 ? size : size * (size_t)filler->shape[axis]);
    return filler->data ? STK_OK : STK_ERROR_MEMORY;
}

stk_status stk_make_filler_from_values(stk_workspace *ws, stk_tensor *filler, stk_floats values,
                                       int axis)
{
    const size_t size = stk_type_size(filler->type);
    char *elements = stk_scratch(ws, (size_t)values.count * size);

    if (!elements)
        return STK_ERROR_MEMORY;
    for (int64_t i = 0; i < values.count; i++)
        stk_make_element(elements + (size_t)i * size, filler->type, values.at[i]);
    return stk_make_filler(ws, filler, elements, values.count > 1 ? axis : -1);
}

stk_status stk_fill(stk_workspace *ws, const stk_tensor *view, float value)
{
    uint64_t element = 0;
    stk_tensor filler = *view;

    stk_make_element(&element, view->type, value);
    STK_TRY(stk_make_filler(ws, &filler, &element, -1));
    return stk_copy(ws, view, &filler);
}
