/* The executor: runs a plan's units over iterations, ahead of the caller, on one pool of workers.
 *
 * executor.c   its state, from threads starting to stopping
 * feed.c       queueing batches for external sources
 * admission.c     making iterations, once they have their inputs
 * queue.c      the queue of iterations, as the caller sees it
 * scheduler.c  which task a worker does next
 * ready_set.c     which units may have one
 * read_ahead.c reading from slow storage on threads of its own
 * stall.c      warning when nothing gets on
 * budget.c     keeping within max_memory
 * iteration.c  an iteration's batches, from a unit's opening to its closing
 * failures.c   what went wrong in it
 * worker.c     taking samples through a unit
 * gpu.c        putting a unit's work on a stream, and waiting for it
 * outputs.c    making the outputs contiguous
 * profile.h    recording where the time goes */
#ifndef STK_EXEC_EXECUTOR_H
#define STK_EXEC_EXECUTOR_H

#include "plan/plan.h"

typedef struct stk_executor stk_executor;

typedef struct stk_node_stats {
    int64_t samples, bytes;
    int64_t timed_samples, timed_ns;
} stk_node_stats;

/* An iteration whose samples a loader has chosen. It is copied. */
typedef struct stk_assignment {
    int count;
    const int64_t *indices;
    const uint64_t *tickets;
    int64_t seed; /* in place of the pipeline's */
    bool watched;
    bool finds_bad_samples; /* all that a segment cannot load, and not only the first */
} stk_assignment;

typedef struct stk_failure {
    stk_status status;
    int unit, item;
    char *message; /* NULL if memory ran out */
    bool loading;  /* The sample could not be read or decoded, and another might be. */
    char *source;
} stk_failure;

/* An iteration's, by unit and then by item. Of those after the first, only failures to load. */
typedef struct stk_failures {
    stk_failure first;
    stk_failure *others;
    size_t other_count, capacity;
} stk_failures;

void stk_free_failures(const stk_failures *failures);

/* More about an iteration than its status. The caller frees its last two parts. */
typedef struct stk_outcome {
    bool fetched;
    stk_failures failures;
    stk_replay_record *replay_records;
} stk_outcome;

/* Where a pipeline stands, apart from what loaders have run. */
typedef struct stk_counters {
    int64_t seed, iterations, tickets;
} stk_counters;

/* The plan must outlive it. The rest are as their namesakes in <stoker/stoker.h>. */
stk_status stk_executor_create(const stk_plan *plan, bool will_run, stk_executor **executor);
stk_status stk_executor_stop(stk_executor *executor, int timeout_ms);
void stk_executor_destroy(stk_executor *executor);

stk_status stk_executor_feed(stk_executor *executor, const stk_feed *feeds, int count);
stk_status stk_executor_schedule(stk_executor *executor, const stk_assignment *or_null);
stk_status stk_executor_fill(stk_executor *executor); /* schedules until the queue is full */
stk_status stk_executor_fetch(stk_executor *executor, int timeout_ms, stk_batch **outputs,
                              stk_outcome *or_null);
/* Like fetching, but the iteration stays in the queue. */
stk_status stk_executor_peek(stk_executor *executor, int timeout_ms, stk_batch **outputs);
stk_status stk_executor_settle(stk_executor *executor, int timeout_ms);

/* Gives up all iterations that were asked for. The next takes up from the last that was fetched. */
void stk_executor_abandon(stk_executor *executor);
stk_counters stk_executor_counters(stk_executor *executor);
stk_status stk_executor_restore(stk_executor *executor, stk_counters counters);

int64_t stk_executor_pending(stk_executor *executor); /* asked for, and not yet fetched */
stk_node_stats stk_executor_node_stats(stk_executor *executor, int node);

stk_status stk_executor_profile(stk_executor *executor, stk_profile **profile);
void stk_executor_note_input(stk_executor *executor, int64_t ns);

#endif
