#include "ops/resize/compat_gpu.h"

#include "base/arith.h"
#include "kernels/pillow_resize/pass_cuda.h"
#include "ops/common/on_device.h"

#include <string.h>

static stk_status upload_table(stk_workspace *ws, const stk_pillow_axis *axis,
                               stk_pixel_span wanted, stk_pillow_pass_job *job)
{
    job->pitch = STK_PILLOW_WEIGHTS + stk_pillow_most_taps(axis);
    const size_t bytes = (size_t)(wanted.count * job->pitch) * sizeof(int32_t);
    void *memory = stk_scratch(ws, stk_pillow_table_size(axis, wanted.count));
    int32_t *entries = stk_scratch(ws, bytes);

    if (!memory || !entries)
        return STK_ERROR_MEMORY;
    const stk_pillow_taps *table = stk_pillow_weigh(axis, wanted, memory);
    memset(entries, 0, bytes);
    for (int64_t i = 0; i < wanted.count; i++) {
        int32_t *entry = entries + i * job->pitch;

        entry[STK_PILLOW_FIRST] = table[i].first;
        entry[STK_PILLOW_COUNT] = table[i].count;
        memcpy(entry + STK_PILLOW_WEIGHTS, table[i].weights,
               (size_t)table[i].count * sizeof *entry);
    }
    return stk_upload_for_job(ws, entries, bytes, &job->table);
}

static stk_status enqueue_pass(stk_workspace *ws, const stk_pillow_task *task, bool goes_down,
                               stk_byte_rows out, stk_byte_rows in, stk_compat_frames frames)
{
    stk_pillow_pass_job job = {
        .out_stride = out.stride,
        .in_stride = in.stride,
        .rows = out.count,
        .length = out.length,
        .channels = task->channels,
        .goes_down = goes_down,
    };

    STK_TRY(goes_down ? upload_table(ws, &task->y, task->rows, &job)
                      : upload_table(ws, &task->x, task->columns, &job));
    stk_barrier(ws);
    for (int64_t frame = 0; frame < frames.count; frame++) {
        job.out = stk_address_of(out.data + frame * frames.out_stride);
        job.in = stk_address_of(in.data + frame * frames.in_stride);
        STK_TRY(stk_enqueue(ws, &stk_kernel_pillow_pass,
                            stk_ceil_div(out.count * out.length, STK_PILLOW_PASS_THREADS), &job));
    }
    return STK_OK;
}

stk_status stk_compat_enqueue(stk_workspace *ws, const stk_pillow_task *task,
                              stk_compat_frames frames)
{
    stk_byte_rows halfway = stk_pillow_halfway(task, NULL);
    const int64_t bytes = halfway.count * halfway.length;

    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    halfway.data = (uint8_t *)(uintptr_t)stk_device_scratch(ws, (size_t)(frames.count * bytes));
    if (!halfway.data)
        return STK_ERROR_MEMORY;
    STK_TRY(enqueue_pass(ws, task, task->down_first, halfway, task->in,
                         (stk_compat_frames){frames.count, frames.in_stride, bytes}));
    return enqueue_pass(ws, task, !task->down_first, task->out, halfway,
                        (stk_compat_frames){frames.count, bytes, frames.out_stride});
}
