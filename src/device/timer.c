#include "device/timer.h"

#include "base/alloc.h"
#include "base/error.h"
#include "os/clock.h"

/* The driver gives milliseconds as a float, which is good to a microsecond for about this long. */
#define CLOCK_LIFE_NS INT64_C(8000000000)

static stk_interval *find_interval(const stk_gpu_timer *timer, int stream)
{
    for (size_t i = 0; i < timer->count; i++)
        if (timer->intervals[i].stream == stream)
            return &timer->intervals[i];
    return NULL;
}

static cu_stream stream_of(const stk_gpu_timer *timer, int stream)
{
    const int parent = stream % STK_MAX_STREAMS, extra = stream / STK_MAX_STREAMS;
    return extra ? timer->device->extra_streams[parent][extra - 1] : timer->device->streams[parent];
}

static stk_status stamp(const stk_device *device, cu_stream stream, cu_event *event)
{
    if (!*event)
        STK_TRY(STK_CU(device, cuEventCreate, event, STK_CU_BLOCKING_SYNC));
    return STK_CU(device, cuEventRecord, *event, stream);
}

static void drop_event(const stk_device *device, cu_event *event)
{
    stk_keep_error(true);
    if (*event)
        (void)STK_CU(device, cuEventDestroy, *event);
    stk_keep_error(false);
    *event = NULL;
}

stk_status stk_begin_interval(stk_gpu_timer *timer, int stream)
{
    if (!timer->device || find_interval(timer, stream))
        return STK_OK;
    STK_TRY(STK_RESERVE(timer->intervals, timer->capacity, timer->count + 1));
    stk_interval *interval = &timer->intervals[timer->count++];
    *interval = (stk_interval){.stream = stream};
    return stamp(timer->device, stream_of(timer, stream), &interval->begin);
}

stk_status stk_end_interval(stk_gpu_timer *timer, int stream)
{
    stk_interval *interval = find_interval(timer, stream);

    return interval && !interval->end
               ? stamp(timer->device, stream_of(timer, stream), &interval->end)
               : STK_OK;
}

/* Its stream has no other work, so the event happens as good as at once. */
static stk_status set_clock(stk_gpu_clock *clock, const stk_device *device)
{
    if (clock->host_ns && stk_now_ns() - clock->host_ns < CLOCK_LIFE_NS)
        return STK_OK;
    if (!clock->stream)
        STK_TRY(STK_CU(device, cuStreamCreate, &clock->stream, STK_CU_NON_BLOCKING));
    STK_TRY(stamp(device, clock->stream, &clock->event));
    STK_TRY(STK_CU(device, cuEventSynchronize, clock->event));
    clock->host_ns = stk_now_ns();
    return STK_OK;
}

static stk_status read_interval(const stk_device *device, stk_interval *interval,
                                const stk_gpu_clock *clock)
{
    float offset_ms = 0, length_ms = 0;

    STK_TRY(STK_CU(device, cuEventSynchronize, interval->end));
    STK_TRY(STK_CU(device, cuEventElapsedTime, &offset_ms, clock->event, interval->begin));
    STK_TRY(STK_CU(device, cuEventElapsedTime, &length_ms, interval->begin, interval->end));
    interval->begin_ns = clock->host_ns + (int64_t)(1e6 * (double)offset_ms);
    interval->end_ns = interval->begin_ns + (int64_t)(1e6 * (double)length_ms);
    drop_event(device, &interval->begin);
    drop_event(device, &interval->end);
    return STK_OK;
}

stk_status stk_gpu_timer_read(stk_gpu_timer *timer, stk_gpu_clock *clock)
{
    for (size_t i = 0; i < timer->count; i++) {
        STK_TRY(set_clock(clock, timer->device));
        STK_TRY(read_interval(timer->device, &timer->intervals[i], clock));
    }
    return STK_OK;
}

void stk_gpu_timer_destroy(stk_gpu_timer *timer)
{
    for (size_t i = 0; i < timer->count; i++) {
        drop_event(timer->device, &timer->intervals[i].begin);
        drop_event(timer->device, &timer->intervals[i].end);
    }
    stk_free(timer->intervals);
}

void stk_gpu_clock_destroy(stk_gpu_clock *clock, const stk_device *device)
{
    drop_event(device, &clock->event);
    stk_keep_error(true);
    if (clock->stream)
        (void)STK_CU(device, cuStreamDestroy, clock->stream);
    stk_keep_error(false);
}
