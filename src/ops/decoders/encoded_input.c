#include "ops/decoders/encoded_input.h"

#include "ops/common/describe.h"
#include "tensor/tensor.h"

stk_status stk_check_encoded_input(const stk_workspace *ws)
{
    const stk_tensor *in = stk_input(ws, 0);

    if (stk_may_be_bytes(in))
        return STK_OK;
    return stk_fail(STK_ERROR_DATA, "expected the bytes of a file (uint8, one axis), but got %s",
                    stk_describe(in).text);
}

stk_status stk_read_encoded_input(const stk_workspace *ws, stk_encoded_image *image)
{
    const stk_tensor *in = stk_input(ws, 0);

    STK_TRY(stk_check_encoded_input(ws));
    return stk_read_image_header(image, in->data, (size_t)in->shape[0]);
}
