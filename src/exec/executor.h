/* The executor: runs a plan's units over iterations, ahead of the caller, on one pool of workers.
 *
 * executor.c     starting and stopping its threads
 * feed.c         queueing batches for external sources
 * feed_cutting.c cutting a fed video into those
 * admission.c    making iterations, once they have their inputs
 * queue.c        the queue of iterations, as the caller sees it
 * scheduler.c    which task a worker does next
 * ready_set.c    which units may have one
 * io_stage.h     reading from slow storage on threads of its own
 * early_read.c   reading a sample there long before its batch
 * stall.c        warning when there is no progress
 * budget.c       keeping within max_memory
 * iteration.c    an iteration's batches, from a unit's opening to its closing
 * failures.c     what went wrong in it
 * worker.c       taking samples through a unit
 * substitutes.c  replacing the bad ones among them
 * gpu.c          putting a unit's work on a stream, and waiting for it
 * outputs.c      making the outputs contiguous
 * profile.h      recording where the time goes */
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
    const stk_pick *picks;
    stk_sources *sources; /* that those point into; it is retained */
    int64_t seed;         /* in place of the pipeline's */
    bool is_replay;
    /* Bad samples get substitutes where the plan allows it. Elsewhere, a segment reports all of its
     * bad samples and not only the first. */
    bool replaces;
    int64_t order_seed; /* for stk_substitute_for() */
} stk_assignment;

enum { STK_MAX_SUBSTITUTES = 8 }; /* in a row, for one position of one iteration */

typedef struct stk_failure {
    const stk_error *error; /* NULL if there is none */
    int unit, item;
    int attempt; /* how many substitutes came before */
} stk_failure;

typedef struct stk_failure_list {
    stk_failure *at;
    size_t count, capacity;
} stk_failure_list;

/* An iteration's, each in the order of unit, item and attempt. */
typedef struct stk_failures {
    stk_failure first;         /* which fails the iteration */
    stk_failure_list others;   /* the bad samples after that one */
    stk_failure_list replaced; /* those that got substitutes */
} stk_failures;

static inline bool stk_is_bad_sample(const stk_error *error)
{
    return error && (error->flags & STK_BAD_SAMPLE);
}

stk_status stk_add_failure(stk_failure_list *list, stk_failure failure); /* takes it over */
void stk_free_failure_list(const stk_failure_list *list);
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
stk_status stk_executor_create(stk_plan *plan, bool will_run, stk_executor **executor);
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

/* Has the I/O stage give a reader the advice STK_PREFETCH, if it gets to that. */
void stk_executor_prefetch(stk_executor *executor, const stk_instance *reader, int64_t begin,
                           int64_t end);

/* Likewise has it read one sample, and put that among the reader's kept ones. */
void stk_executor_keep(stk_executor *executor, const stk_instance *reader, int64_t index);

/* How many iterations to keep scheduled: more than the queue's depth while storage is slow. */
int stk_executor_lookahead(stk_executor *executor);
int64_t stk_executor_pending(stk_executor *executor); /* asked for, and not yet fetched */
stk_node_stats stk_executor_node_stats(stk_executor *executor, int node);

stk_status stk_executor_profile(stk_executor *executor, stk_profile **profile);
void stk_executor_note_input(stk_executor *executor, int64_t ns);

#endif
