#include "ops/boxes/boxes.h"

#include "kernels/convert/convert.h"
#include "tensor/tensor.h"
#include "tensor/type.h"

stk_status stk_check_coordinates(const stk_tensor *coordinates)
{
    if (coordinates->type != STK_NO_TYPE && !stk_type_is_float(coordinates->type))
        return stk_fail(STK_ERROR_DATA, "coordinates must be floats; got %s",
                        stk_describe(coordinates).text);
    return STK_OK;
}

stk_status stk_check_boxes(const stk_tensor *boxes)
{
    STK_TRY(stk_check_coordinates(boxes));
    if (!stk_tensor_is_known(boxes) || stk_tensor_volume(boxes) == 0)
        return STK_OK;
    if (stk_tensor_volume(boxes) % 4 || (boxes->ndim > 1 && boxes->shape[boxes->ndim - 1] != 4))
        return stk_fail(STK_ERROR_DATA, "boxes must have 4 coordinates each; got %s",
                        stk_describe(boxes).text);
    return STK_OK;
}

void stk_shape_coordinates(stk_workspace *ws)
{
    stk_tensor *out = stk_output_like(ws, 0, stk_input(ws, 0));

    out->type = STK_FLOAT32;
    stk_tensor_set_layout(out, "");
}

int64_t stk_copy_coordinates(stk_workspace *ws)
{
    const stk_tensor *in = stk_input(ws, 0);
    const int64_t count = stk_tensor_volume(in);

    if (count)
        stk_convert(stk_output(ws, 0)->data, STK_FLOAT32, in->data, in->type, count);
    return count;
}
