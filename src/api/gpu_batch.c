/* Batches that are on a GPU. */
#include "base/error.h"
#include "device/memory.h"
#include "tensor/batch.h"

#include <stoker/gpu.h>

int stk_batch_device(const stk_batch *batch)
{
    return batch->on_gpu ? stk_buffer_device(batch->storage)->id : -1;
}

bool stk_batch_is_simulated(const stk_batch *batch)
{
    return batch->on_gpu && stk_buffer_device(batch->storage)->driver->explain;
}

stk_status stk_batch_note_stream(stk_batch *batch, void *stream)
{
    return stk_note_foreign_stream(batch->storage, stream);
}

static stk_status check_range(const stk_batch *batch, size_t offset, size_t bytes)
{
    if (!batch->on_gpu)
        return stk_fail(STK_ERROR_ARGUMENT, "the batch is not on a GPU");
    if (offset > batch->bytes || bytes > batch->bytes - offset)
        return stk_fail(STK_ERROR_INDEX, "%zu bytes from %zu on are not within a batch of %zu",
                        bytes, offset, batch->bytes);
    return STK_OK;
}

stk_status stk_batch_copy_to_host(stk_batch *batch, size_t offset, size_t bytes, void *to)
{
    STK_TRY(check_range(batch, offset, bytes));
    const stk_device *device = stk_buffer_device(batch->storage);
    if (bytes == 0)
        return STK_OK;
    STK_TRY(STK_CU(device, cuMemcpyDtoHAsync, to, stk_address_of(batch->storage->data) + offset,
                   bytes, device->cleanup_stream));
    return stk_await_stream(device, device->cleanup_stream);
}

stk_status stk_batch_copy_on_device(stk_batch *batch, size_t offset, size_t bytes, void *to,
                                    void *stream, bool wait)
{
    STK_TRY(check_range(batch, offset, bytes));
    const stk_device *device = stk_buffer_device(batch->storage);
    if (bytes == 0)
        return STK_OK;
    if (!wait)
        STK_TRY(stk_batch_note_stream(batch, stream));
    STK_TRY(STK_CU(device, cuMemcpyDtoDAsync, stk_address_of(to),
                   stk_address_of(batch->storage->data) + offset, bytes, stream));
    return wait ? stk_await_stream(device, stream) : STK_OK;
}
