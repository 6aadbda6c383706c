#include "workspace/launcher.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/sized.h"
#include "kernels/convert/copy_cuda.h"

#include <string.h>

enum { UPLOAD_ALIGNMENT = 16, SCRATCH_ALIGNMENT = 256 };

/* Stands for memory that is not there yet. No access is ever made through it. */
#define NOWHERE ((stk_address)SCRATCH_ALIGNMENT)

stk_status stk_launcher_create(int output_count, stk_launcher **launcher)
{
    STK_TRY(STK_NEW(*launcher, 1));
    STK_TRY(STK_NEW((*launcher)->stretches, STK_FIRST_OUTPUT + 2 * output_count));
    (*launcher)->stretch_count = STK_FIRST_OUTPUT + 2 * output_count;
    return STK_OK;
}

void stk_launcher_let_go(stk_launcher *launcher)
{
    for (int i = 0; i < launcher->stretch_count; i++) {
        stk_buffer_release(launcher->stretches[i].buffer);
        launcher->stretches[i].buffer = NULL;
    }
    while (launcher->group_count > 0)
        stk_free(launcher->groups[--launcher->group_count].records);
}

void stk_launcher_destroy(stk_launcher *launcher)
{
    if (!launcher)
        return;
    stk_free(launcher->stretches);
    stk_free(launcher->groups);
    stk_free(launcher->uploads);
    stk_free(launcher);
}

stk_status stk_launcher_begin(stk_launcher *launcher)
{
    const stk_gpu_site *site = &launcher->site;

    stk_launcher_let_go(launcher);
    for (int i = 0; i < launcher->stretch_count; i++) {
        stk_stretch *stretch = &launcher->stretches[i];
        stretch->used = 0;
        if (stretch->capacity == 0)
            continue;
        const stk_status status = stk_device_allocate(
            site->device, stretch->capacity, site->device->streams[site->stream], &stretch->buffer);
        if (status != STK_OK)
            stretch->capacity = 0; /* The next batch may need less. */
        STK_TRY(status);
        stk_note_stream(stretch->buffer, site->stream);
    }
    return STK_OK;
}

static void *take(stk_stretch *stretch, size_t bytes, size_t alignment)
{
    const size_t offset = stk_align_up(stretch->used, alignment);
    const stk_address start = stretch->buffer ? stk_address_of(stretch->buffer->data) : NOWHERE;

    stretch->used = STK_MIN(offset + STK_MIN(bytes, SIZE_MAX / 4), SIZE_MAX / 2);
    return (void *)(uintptr_t)(start + offset); /* NOLINT(performance-no-int-to-ptr) */
}

void stk_launcher_place(stk_launcher *launcher, int index, stk_sample *sample)
{
    stk_stretch *stretch = &launcher->stretches[index];

    sample->tensor.data = take(stretch, stk_tensor_bytes(&sample->tensor),
                               index == STK_DEVICE_SCRATCH ? SCRATCH_ALIGNMENT : 1);
    stk_tensor_set_dense_strides(&sample->tensor);
    sample->owner = stretch->buffer;
    sample->present = true;
}

static void *add_upload(stk_launcher *launcher, const void *data, size_t bytes)
{
    stk_stretch *stretch = &launcher->stretches[STK_UPLOADS];
    void *address = take(stretch, bytes, UPLOAD_ALIGNMENT);

    if (STK_RESERVE(launcher->uploads, launcher->uploads_capacity, stretch->used) != STK_OK)
        return NULL;
    if (bytes > 0)
        memcpy(launcher->uploads + stretch->used - bytes, data, bytes);
    return address;
}

static size_t group_bytes(const stk_job_group *group)
{
    return (size_t)group->count * group->record_size;
}

stk_status stk_launcher_end(stk_launcher *launcher, bool *fitted)
{
    for (size_t i = 0; i < launcher->group_count; i++) {
        stk_job_group *group = &launcher->groups[i];
        if (!group->kernel)
            continue;
        if (!add_upload(launcher, group->records, group_bytes(group)))
            return STK_ERROR_MEMORY;
        group->offset = launcher->stretches[STK_UPLOADS].used - group_bytes(group);
    }
    *fitted = true;
    for (int i = 0; i < launcher->stretch_count; i++) {
        stk_stretch *stretch = &launcher->stretches[i];
        *fitted &= stretch->used <= stretch->capacity;
        /* A need that has changed once will change again, so it gets some slack. */
        if (stretch->used > stretch->capacity || stretch->used < stretch->capacity / 2)
            stretch->capacity = stretch->used + (stretch->capacity ? stretch->used / 4 : 0);
    }
    return STK_OK;
}

/* What <stoker/gpu.h> offers. */

bool stk_on_gpu(const stk_workspace *ws)
{
    return ws->launcher;
}

void stk_barrier(stk_workspace *ws)
{
    if (ws->launcher)
        ws->launcher->stage++;
}

void *stk_upload(stk_workspace *ws, const void *data, size_t bytes)
{
    return ws->launcher ? add_upload(ws->launcher, data, bytes) : (void *)data;
}

stk_address stk_device_scratch(stk_workspace *ws, size_t bytes)
{
    return stk_address_of(
        take(&ws->launcher->stretches[STK_DEVICE_SCRATCH], bytes, SCRATCH_ALIGNMENT));
}

stk_status stk_use_stream(stk_workspace *ws, int stream)
{
    if (stream < 0 || stream > ws->op->extra_streams)
        return stk_fail(STK_ERROR_INDEX, "there is no stream %d: extra_streams is %d", stream,
                        ws->op->extra_streams);
    if (ws->launcher)
        ws->launcher->stream = ws->launcher->site.extra_streams ? stream : 0;
    return STK_OK;
}

static stk_status find_group(stk_launcher *launcher, const stk_kernel *kernel,
                             stk_stream_call *call, size_t size, stk_job_group **found)
{
    for (size_t i = 0; i < launcher->group_count; i++) {
        stk_job_group *group = *found = &launcher->groups[i];
        if (group->stage == launcher->stage && group->kernel == kernel && group->call == call &&
            group->stream == launcher->stream && group->record_size == size)
            return STK_OK;
    }
    if (kernel)
        STK_TRY(STK_CHECK_SIZE(stk_kernel, kernel));
    STK_TRY(STK_RESERVE(launcher->groups, launcher->group_capacity, launcher->group_count + 1));
    *found = &launcher->groups[launcher->group_count++];
    **found = (stk_job_group){.stage = launcher->stage,
                              .stream = launcher->stream,
                              .kernel = kernel,
                              .call = call,
                              .record_size = size};
    return STK_OK;
}

/* Adds a cleared record to the end of its group. */
static stk_status add_record(stk_launcher *launcher, const stk_kernel *kernel,
                             stk_stream_call *call, size_t size, stk_job_group **found)
{
    if (!launcher) {
        stk_fail(STK_ERROR_STATE, "jobs can be enqueued only in `launch`, not on the CPU");
        return STK_ERROR_STATE;
    }
    STK_TRY(find_group(launcher, kernel, call, size, found));
    stk_job_group *group = *found;
    STK_TRY(STK_RESERVE(group->records, group->capacity, group_bytes(group) + size));
    memset(group->records + group_bytes(group), 0, size);
    group->count++;
    return STK_OK;
}

static char *last_record(const stk_job_group *group)
{
    return group->records + group_bytes(group) - group->record_size;
}

stk_status stk_enqueue(stk_workspace *ws, const stk_kernel *kernel, int64_t blocks, const void *job)
{
    stk_job_group *group = NULL;

    if (blocks <= 0)
        return STK_OK;
    STK_TRY(add_record(ws->launcher, kernel, NULL, STK_RECORD_SIZE(kernel->job_size), &group));
    memcpy(last_record(group), &(stk_job_head){.blocks = blocks}, sizeof(stk_job_head));
    memcpy(last_record(group) + sizeof(stk_job_head), job, kernel->job_size);
    group->total_blocks += blocks;
    group->most_blocks = STK_MAX(group->most_blocks, blocks);
    return STK_OK;
}

stk_status stk_enqueue_call(stk_workspace *ws, stk_stream_call *call, const void *job,
                            size_t job_size)
{
    stk_job_group *group = NULL;

    if (!call || job_size == 0)
        return stk_fail(STK_ERROR_ARGUMENT, "stk_enqueue_call() needs a function and a job");
    STK_TRY(add_record(ws->launcher, NULL, call, job_size, &group));
    memcpy(last_record(group), job, job_size);
    return STK_OK;
}

stk_status stk_copy(stk_workspace *ws, const stk_tensor *to, const stk_tensor *from)
{
    if (!ws->launcher) {
        stk_tensor_copy(to, from);
        return STK_OK;
    }
    if (stk_tensor_volume(from) == 0)
        return STK_OK;
    const stk_copy_job job = stk_plan_copy(to, from);
    return stk_enqueue(ws, &stk_kernel_copy, stk_ceil_div(job.slots, STK_COPY_SLOTS_PER_BLOCK),
                       &job);
}
