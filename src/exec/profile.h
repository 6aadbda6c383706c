/* A recording of what an executor did: totals, and a timeline of its latest spans.
 *
 * profile.c         recording
 * profile_report.c  time per node and the verdict, as a table and as JSON
 * profile_trace.c   the timeline, in Chrome's format
 * trace_file.c      STOKER_TRACE */
#ifndef STK_EXEC_PROFILE_H
#define STK_EXEC_PROFILE_H

#include "exec/internal.h"

#include <stdio.h>

enum { STK_MOST_SPANS = 1 << 18 };

typedef enum stk_span_kind {
    STK_SPAN_WORK,  /* of a worker, on a unit's items */
    STK_SPAN_OPEN,  /* of a worker, on a unit's batches */
    STK_SPAN_CLOSE, /* likewise */
    STK_SPAN_GPU,   /* of a stream */
    STK_SPAN_WAIT,  /* of the consumer, for the pipeline */
    STK_SPAN_INPUT, /* of the consumer, on data for external sources */
} stk_span_kind;

typedef struct stk_timed_span {
    int64_t start, ns, iteration;
    stk_span_kind kind;
    int track; /* the worker or the stream */
    int unit, samples;
} stk_timed_span;

/* A recording begins and ends amid batches, so each node counts how much of them it saw. */
typedef struct stk_node_time {
    double cpu_ns, cpu_batches, gpu_ns, gpu_batches;
} stk_node_time;

/* What the consumer has done up to some moment. */
typedef struct stk_consumption {
    int64_t at, waited_ns, input_ns;
} stk_consumption;

/* Under the executor's main lock while it records, and constant after that. */
struct stk_profile {
    stk_executor *executor;
    struct stk_profile *next;
    unsigned generation;
    int64_t start, batches;
    bool stopped;
    stk_consumption total, at_first_batch, at_last_batch;
    stk_traffic traffic_before, traffic_after;
    stk_node_time *nodes;
    stk_timed_span *spans; /* a ring */
    int64_t span_count;
};

static inline bool stk_is_simulated(const stk_profile *profile)
{
    return profile->executor->device && profile->executor->device->driver->explain;
}

/* For stk_compose(). */
stk_status stk_write_report(FILE *out, const void *profile);
stk_status stk_write_profile(FILE *out, const void *profile);
stk_status stk_write_trace(FILE *out, const void *profile);

#endif
