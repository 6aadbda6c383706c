/* When the GPU did a node's work, by timing events, on the host's clock. */
#ifndef STK_DEVICE_TIMER_H
#define STK_DEVICE_TIMER_H

#include "device/device.h"

/* The work on one stream. Once it is read, it has times in place of events. */
typedef struct stk_interval {
    int stream;
    cu_event begin, end;
    int64_t begin_ns, end_ns;
} stk_interval;

/* All zeros is one that is off, and records nothing. */
typedef struct stk_gpu_timer {
    stk_device *device;
    stk_interval *intervals;
    size_t count, capacity;
} stk_gpu_timer;

/* An event whose time on the host is known. All zeros is a new one. For one thread at a time. */
typedef struct stk_gpu_clock {
    cu_stream stream;
    cu_event event;
    int64_t host_ns;
} stk_gpu_clock;

/* The number under which a stream's extra one is timed. They count from 1. */
static inline int stk_extra_interval(int stream, int extra)
{
    return stream + extra * STK_MAX_STREAMS;
}

/* To be called right before work is put on a stream, so that the host's preparations do not count,
 * and right after. Only a stream's first beginning and first end count. */
stk_status stk_begin_interval(stk_gpu_timer *timer, int stream);
stk_status stk_end_interval(stk_gpu_timer *timer, int stream);

stk_status stk_gpu_timer_read(stk_gpu_timer *timer,
                              stk_gpu_clock *clock); /* waits for the intervals */
void stk_gpu_timer_destroy(stk_gpu_timer *timer);
void stk_gpu_clock_destroy(stk_gpu_clock *clock, const stk_device *device);

#endif
