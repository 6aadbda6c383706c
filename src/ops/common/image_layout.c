#include "ops/common/image_layout.h"

#include "tensor/tensor.h"

#include <string.h>

const char *stk_image_layout(const stk_tensor *tensor)
{
    static const char *const by_rank[STK_MAX_RANK + 1] = {"",      "", "HW", "HWC", "DHWC",
                                                          "FDHWC", "", "",   ""};
    if (tensor->layout[0])
        return tensor->layout;
    return tensor->ndim == STK_UNKNOWN ? STK_UNKNOWN_LAYOUT : by_rank[tensor->ndim];
}

stk_status stk_as_image(const stk_tensor *in, stk_tensor *image)
{
    *image = *in;
    if (!in->layout[0])
        stk_tensor_set_layout(image, stk_image_layout(in));
    if (!stk_layout_is_known(image) ||
        (stk_tensor_axis(image, 'H') >= 0 && stk_tensor_axis(image, 'W') >= 0))
        return STK_OK;
    if (in->layout[0])
        return stk_fail(STK_ERROR_DATA, "the input needs the axes H and W; got the layout '%s'",
                        in->layout);
    return stk_fail(STK_ERROR_DATA,
                    "an input with no layout needs 2 to 5 dimensions to be an image; got %d",
                    in->ndim);
}

stk_status stk_as_image_or_sequence(const stk_tensor *in, stk_tensor *image)
{
    STK_TRY(stk_as_image(in, image));
    if (in->ndim == 4 && !in->layout[0])
        stk_tensor_set_layout(image, "FHWC");
    return STK_OK;
}

int stk_channel_axis(const stk_tensor *tensor)
{
    const char *layout = stk_image_layout(tensor), *letter = strchr(layout, 'C');

    return letter ? (int)(letter - layout) : -1;
}

int64_t stk_channel_count(const stk_tensor *tensor)
{
    const int axis = stk_channel_axis(tensor);

    return axis < 0 ? 1 : tensor->shape[axis];
}
