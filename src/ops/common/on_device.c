#include "ops/common/on_device.h"

#include "base/arith.h"
#include "kernels/convert/cast_cuda.h"
#include "kernels/convert/convert.h"

stk_status stk_move_to_scratch(stk_workspace *ws, stk_tensor *tensor)
{
    const size_t bytes = stk_tensor_bytes(tensor);

    if (stk_on_gpu(ws)) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        tensor->data = (void *)(uintptr_t)stk_device_scratch(ws, bytes);
    else
        tensor->data = stk_scratch(ws, bytes);
    stk_tensor_set_dense_strides(tensor);
    return tensor->data ? STK_OK : STK_ERROR_MEMORY;
}

stk_status stk_copy_to_scratch(stk_workspace *ws, stk_tensor *tensor)
{
    const stk_tensor original = *tensor;

    STK_TRY(stk_move_to_scratch(ws, tensor));
    return stk_copy(ws, tensor, &original);
}

stk_status stk_require_dense(stk_workspace *ws, stk_tensor *tensor)
{
    return stk_tensor_is_dense(tensor) ? STK_OK : stk_copy_to_scratch(ws, tensor);
}

stk_status stk_upload_for_job(stk_workspace *ws, const void *data, size_t bytes,
                              stk_address *address)
{
    *address = stk_address_of(stk_upload(ws, data, bytes));
    return *address ? STK_OK : STK_ERROR_MEMORY;
}

stk_status stk_cast(stk_workspace *ws, const stk_tensor *to, const stk_tensor *from)
{
    const int64_t count = stk_tensor_volume(from);

    if (!stk_on_gpu(ws)) {
        stk_convert(to->data, to->type, from->data, from->type, count);
        return STK_OK;
    }
    if (to->type == from->type || count == 0)
        return stk_copy(ws, to, from);

    const stk_cast_job job = {
        .to = stk_address_of(to->data),
        .from = stk_address_of(from->data),
        .to_type = to->type,
        .from_type = from->type,
        .count = count,
        .skew = (int)(stk_address_of(to->data) / stk_type_size(to->type) % STK_CAST_RUN),
    };
    return stk_enqueue(ws, &stk_kernel_cast,
                       stk_ceil_div(count + job.skew, STK_CAST_ELEMENTS_PER_BLOCK), &job);
}

stk_status stk_require_type(stk_workspace *ws, stk_tensor *tensor, stk_type type)
{
    if (tensor->type == type)
        return STK_OK;
    const stk_tensor original = *tensor;

    tensor->type = type;
    STK_TRY(stk_move_to_scratch(ws, tensor));
    STK_TRY(stk_cast(ws, tensor, &original));
    stk_barrier(ws);
    return STK_OK;
}
