#include "ops/common/scratch.h"

#include "kernels/convert/convert.h"

stk_status stk_elements_as(stk_workspace *ws, const stk_tensor *tensor, stk_type type,
                           const void **elements)
{
    *elements = tensor->data;
    if (tensor->type == type)
        return STK_OK;
    const int64_t volume = stk_tensor_volume(tensor);
    void *copy = stk_scratch(ws, (size_t)volume * stk_type_size(type));
    if (!copy)
        return STK_ERROR_MEMORY;
    stk_convert(copy, type, tensor->data, tensor->type, volume);
    *elements = copy;
    return STK_OK;
}

void *stk_codec_scratch(void *ws, size_t bytes)
{
    return stk_scratch(ws, bytes);
}
