#include "device/memory.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "os/fork.h"

enum { TRIM_PERIOD = 32 }; /* iterations */

typedef struct {
    stk_device *device;
    cu_pointer address;
    atomic_uint own_streams;    /* a bit for each */
    cu_stream *foreign_streams; /* under the device's lock */
    size_t foreign_count, foreign_capacity;
} allocation;

static void order_cleanup_after(stk_device *device, cu_stream stream)
{
    if (stk_order_streams(device, stream, device->cleanup_stream) != STK_OK)
        (void)STK_CU(device, cuStreamSynchronize, stream);
}

static void free_in_order(const allocation *memory)
{
    stk_device *device = memory->device;
    const unsigned own = atomic_load(&memory->own_streams);
    cu_stream stream = device->cleanup_stream;

    if (__builtin_popcount(own) == 1 && memory->foreign_count == 0) {
        stream = device->streams[__builtin_ctz(own)];
    } else {
        for (int i = 0; i < device->stream_count; i++)
            if (own >> i & 1)
                order_cleanup_after(device, device->streams[i]);
        for (size_t i = 0; i < memory->foreign_count; i++)
            order_cleanup_after(device, memory->foreign_streams[i]);
    }
    (void)STK_CU(device, cuMemFreeAsync, memory->address, stream);
}

static void release(void *context)
{
    allocation *memory = context;

    stk_keep_error(true);
    if (memory->address && memory->device->generation == stk_fork_generation())
        free_in_order(memory);
    stk_device_release(memory->device);
    stk_free(memory->foreign_streams);
    stk_free(memory);
    stk_keep_error(false);
}

static allocation *allocation_of(const stk_buffer *buffer)
{
    return buffer && buffer->release == release ? buffer->context : NULL;
}

stk_device *stk_buffer_device(const stk_buffer *buffer)
{
    return allocation_of(buffer) ? allocation_of(buffer)->device : NULL;
}

void stk_note_stream(stk_buffer *buffer, int stream)
{
    if (allocation_of(buffer))
        atomic_fetch_or_explicit(&allocation_of(buffer)->own_streams, 1U << stream,
                                 memory_order_relaxed);
}

static stk_status add_foreign_stream(allocation *memory, cu_stream stream)
{
    /* Another thread may free the memory, and to it that name would mean another stream. The legacy
     * stream waits for every thread's. */
    if (stream == STK_CU_PER_THREAD_STREAM)
        stream = STK_CU_LEGACY_STREAM;
    for (size_t i = 0; i < memory->foreign_count; i++)
        if (memory->foreign_streams[i] == stream)
            return STK_OK;
    STK_TRY(
        STK_RESERVE(memory->foreign_streams, memory->foreign_capacity, memory->foreign_count + 1));
    memory->foreign_streams[memory->foreign_count++] = stream;
    return STK_OK;
}

stk_status stk_note_foreign_stream(stk_buffer *buffer, cu_stream stream)
{
    allocation *memory = allocation_of(buffer);

    if (!memory || memory->device->generation != stk_fork_generation())
        return STK_OK;
    pthread_mutex_lock(&memory->device->lock);
    const stk_status status = add_foreign_stream(memory, stream);
    pthread_mutex_unlock(&memory->device->lock);
    return status;
}

stk_status stk_device_allocate(stk_device *device, size_t bytes, cu_stream stream,
                               stk_buffer **made)
{
    allocation *memory = NULL;
    stk_buffer *buffer = NULL;

    STK_TRY(STK_NEW(memory, 1));
    memory->device = stk_device_retain(device);
    STK_TRY(stk_buffer_borrow(release, memory, &buffer));
    stk_status status = stk_charge_payer(bytes, &buffer->charge);
    if (status == STK_OK) {
        stk_make_room();
        status = STK_CU(device, cuMemAllocFromPoolAsync, &memory->address, STK_MAX(bytes, 1),
                        device->pool, stream);
    }
    if (status != STK_OK) {
        memory->address = 0;
        stk_buffer_release(buffer);
        return stk_error_prefix(status, "cannot get %zu bytes on GPU %d: ", bytes, device->id);
    }
    buffer->data = (void *)(uintptr_t)memory->address; /* NOLINT(performance-no-int-to-ptr) */
    *made = buffer;
    return STK_OK;
}

void stk_device_age(stk_device *device)
{
    uint64_t high = 0, zero = 0;

    if (atomic_fetch_add(&device->age, 1) % TRIM_PERIOD != TRIM_PERIOD - 1)
        return;
    if (STK_CU(device, cuMemPoolGetAttribute, device->pool, STK_CU_USED_MEM_HIGH, &high) ==
            STK_OK &&
        STK_CU(device, cuMemPoolSetAttribute, device->pool, STK_CU_USED_MEM_HIGH, &zero) == STK_OK)
        (void)STK_CU(device, cuMemPoolTrimTo, device->pool, 2 * high);
}

/* Pinned memory goes with its context, so each buffer holds the device. */
static void *allocate_pinned(void *device, size_t bytes)
{
    void *data = NULL;

    if (stk_error_prefix(STK_CU((stk_device *)device, cuMemHostAlloc, &data, bytes, 0),
                         "cannot pin %zu bytes: ", bytes) != STK_OK)
        return NULL;
    stk_device_retain(device);
    return data;
}

static void free_pinned(void *device, void *data)
{
    stk_keep_error(true);
    (void)STK_CU((stk_device *)device, cuMemFreeHost, data);
    stk_keep_error(false);
    stk_device_release(device);
}

stk_status stk_pinned_pool_create(stk_device *device, stk_pool **pool)
{
    return stk_pool_create_on((stk_allocator){allocate_pinned, free_pinned, device}, pool);
}
