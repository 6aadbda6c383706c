/* What the executor's files share. */
#ifndef STK_EXEC_INTERNAL_H
#define STK_EXEC_INTERNAL_H

#include "device/memory.h"
#include "device/pinned_arena.h"
#include "device/timer.h"
#include "exec/executor.h"
#include "exec/io_stage.h"

#include <pthread.h>

typedef enum stk_phase {
    STK_WAITING,
    STK_OPENING,   /* one worker makes its batches */
    STK_WORKING,   /* its items are handed out as tasks */
    STK_IN_FLIGHT, /* only the GPU is at work on it */
    STK_AWAITED,   /* the waiter waits for that */
    STK_CLOSING,   /* one worker checks its batches, and lets go of its inputs */
    STK_FINISHED,
} stk_phase;

/* One unit in one iteration. An item is a sample, or all of them if the unit is not parallel. */
typedef struct stk_progress {
    stk_phase phase;
    int items, handed_out, done;
    bool is_open;   /* counts against the concurrency policy */
    bool failed;    /* itself, or a unit before it */
    bool will_fail; /* when it closes, but tries all its items first */

    /* Under max_memory; see budget.c. */
    int running, max_running; /* tasks */
    bool starts_over;         /* with fewer threads, once those that are running have ended */

    /* The ready set's. */
    int producers_seen, consumers_seen; /* to have finished */
    int first_parked, next_parked;      /* a list of the units that wait for this one */

    stk_read_job *reads; /* for a segment that can be read ahead; the pointer is constant */
} stk_progress;

/* What a unit keeps from one iteration to the next. */
typedef struct stk_unit_state {
    pthread_mutex_t serial_lock; /* held while a serial unit runs: a later unit may run it too */

    /* Under the main lock. */
    int64_t ns_per_item;
    int max_running, times_within_budget;
} stk_unit_state;

/* What has become of one position of a batch, under a loader that replaces bad samples. */
typedef struct stk_substitution {
    uint8_t count;
    bool is_stale; /* The sources still have the sample before. */
} stk_substitution;

/* What a unit leaves with the GPU. The memory is the host's or the program's, and must last until
 * the iteration is done. */
typedef struct stk_gpu_work {
    cu_event done;
    stk_buffer *data, *jobs;
    stk_gpu_timer timer;
} stk_gpu_work;

typedef struct stk_iter {
    /* Constant. */
    int64_t number;
    uint64_t first_ticket;
    int size;
    int64_t seed;
    stk_pick *picks; /* a loader's, or NULL. The worker that has a sample may replace it. */
    stk_substitution *substitutions; /* likewise, if it replaces bad samples */
    stk_sources *sources;            /* that the picks point into */
    int64_t order_seed;
    stk_replay_record *replay_records;
    stk_account *account; /* NULL without max_memory */

    /* A batch is written by the unit that makes it, and released by the last that reads it. */
    stk_batch **batches; /* per value */
    atomic_int *readers_left;
    stk_batch **outputs;
    stk_gpu_work *gpu_work; /* per unit */
    stk_pinned_arena jobs;

    /* Under the main lock. */
    struct stk_iter *older, *newer;
    stk_progress *progress; /* per unit */
    struct stk_ready_page *ready_set;
    int first_unfinished;
    bool begun, abandoned;
    stk_failures failures;
} stk_iter;

typedef struct stk_task {
    stk_iter *iter;
    int unit;
    stk_phase phase;
    int begin, end;   /* items; after opening, `end` is how many there are */
    bool skip;        /* because a unit before it failed */
    bool starts_over; /* opens the unit a second time */
} stk_task;

typedef enum stk_role {
    STK_COMPUTE_THREAD,
    STK_GPU_WAIT_THREAD, /* sleeps until the GPU is done, so that no worker has to */
    STK_IO_THREAD,       /* belongs to the I/O stage, and takes no tasks */
} stk_role;

typedef struct stk_worker {
    stk_executor *executor;
    pthread_t thread;
    int number;
    stk_role role;
    stk_thread_context context;
    stk_payer payer;                  /* for the task in hand, under max_memory */
    stk_workspace *workspaces;        /* per node */
    stk_workspace **order;            /* those of the unit in hand */
    int64_t *elapsed_ns;              /* along `order`, for the task in hand */
    stk_node_stats *stats;            /* likewise */
    bool is_reloading;                /* runs a source again, for a substitute */
    char padding[2 * STK_CACHE_LINE]; /* The next worker writes to its own for every sample. */
} stk_worker;

typedef struct stk_stall_watch {
    int64_t timeout_ns, look_ns; /* constant: until the first warning, and between looks */
    int64_t steps, since;        /* the work that was done at the last look, and ever since when */
    int64_t due_ns;              /* from then until the next warning */
} stk_stall_watch;

typedef struct stk_input_queue {
    const stk_plan_node *node;
    bool blocking, repeat_last;
    int stream; /* of the transfer that alone reads it, if its device is the GPU; or STK_NONE */
    stk_tensor expected; /* later batches must be like the first */
    stk_batch **queue;
    size_t queued, capacity;
    stk_batch *last;
} stk_input_queue;

typedef enum stk_run_state {
    STK_UNBUILT,
    STK_BUILT,
    STK_RUNNING,
    STK_STOPPING,
    STK_STOPPED
} stk_run_state;

struct stk_executor {
    const stk_plan *plan;
    stk_backoff *backoff; /* the plan's, as is the next */
    stk_remote *remote;
    stk_io_stage *io;
    stk_unit_state *unit_states;
    stk_pool *pool; /* for whole batches */
    stk_worker *workers;
    int worker_count; /* the waiter too, if there is a GPU */
    stk_device *device;
    stk_pool **pinned; /* for each value that is transferred, and last for the jobs */
    int pinned_count;
    stk_arena_source job_memory;
    stk_gpu_clock gpu_clock; /* the waiter's */
    struct stk_trace_file *trace_file;

    /* Guards the next block, and starting and stopping. Taken before the main lock. */
    pthread_mutex_t admission_lock;
    stk_input_queue *inputs, **inputs_by_name;
    int input_count;
    int started_threads;
    int64_t admitted; /* iterations that have their inputs */
    stk_iter
        *spare_iters;  /* one for each that waits for inputs, so that admitting it cannot fail */
    stk_counters next; /* of the next iteration that is no loader's */
    _Atomic(const stk_instance *)
        starved; /* the last input to lack a batch; read without the lock */

    /* The main lock guards the next block. No callback is ever made under it. */
    pthread_mutex_t lock;
    pthread_cond_t work, gpu_work, changed; /* for workers, the GPU's waiter, and callers */
    stk_run_state state;                    /* written under both locks */
    int64_t requested;                      /* likewise */
    int64_t fetched;                        /* or abandoned */
    stk_counters consumed;
    stk_iter *oldest, *newest;
    int open_units[STK_GPU + 1], busy_workers;
    stk_stall_watch stall;
    int settling;             /* callers that wait for the workers to go idle */
    int64_t iteration_bytes;  /* what one needs, or 0 until that is known */
    stk_node_stats *stats;    /* per node */
    stk_profile *profiles;    /* those that are recording */
    atomic_int profile_count; /* may be read without the lock */

    pthread_mutex_t forecast_lock;
    stk_tensor *forecasts;  /* per value: what its samples are likely to be, or unknown */
    size_t *heap_forecasts; /* and the bytes of all of them, if they are uploaded */
};

/* executor.c */
stk_status stk_check_alive(const stk_executor *executor); /* under either lock */
stk_status stk_start_workers(stk_executor *executor);     /* under the admission lock */

/* admission.c */
stk_status stk_input_queues_init(stk_executor *executor);
stk_input_queue *stk_find_input_queue(const stk_executor *executor, const char *name); /* or NULL */
/* stk_executor_feed(), once each feed is one batch. */
stk_status stk_feed_batches(stk_executor *executor, const stk_feed *feeds, int count);
void stk_input_queues_clear(stk_executor *executor);
void stk_admit(stk_executor *executor, int64_t iterations); /* under the admission lock */

/* scheduler.c */
void *stk_work(void *worker);
void stk_offer_reads(stk_executor *executor, stk_iter *iter, int unit); /* under the main lock */
bool stk_is_idle(const stk_executor *executor);                         /* under the main lock */

/* ready_set.c. Once the iteration is queued, these are under the main lock. */
stk_status stk_ready_set_init(const stk_plan *plan, stk_iter *iter);
void stk_set_phase(const stk_plan *plan, stk_iter *iter, int unit, stk_phase phase);
bool stk_consumers_finished(const stk_plan *plan, const stk_iter *iter, int unit);
int stk_lane_of(const stk_plan *plan, int unit); /* which of `open_units` it counts in */
/* The first unit from this one on that has its inputs, and that the phase and the concurrency
 * policy leave to the role; or STK_NONE. */
int stk_next_ready(const stk_executor *executor, const stk_iter *iter, stk_role role, int unit);

/* queue.c */
stk_status stk_wait_for(stk_executor *executor, bool (*condition)(const stk_executor *),
                        int timeout_ms); /* under the main lock, which it may let go of */
stk_status stk_await_io(const stk_executor *executor, int64_t deadline_ns, int timeout_ms);
void stk_queue_iter(stk_executor *executor, stk_iter *iter);

/* iteration.c */
stk_status stk_iter_create(stk_executor *executor, stk_iter **iter);
void stk_iter_destroy(const stk_executor *executor, stk_iter *iter);
stk_column stk_iter_column(const stk_plan *plan, const stk_iter *iter, int value);
stk_status stk_open_unit(stk_executor *executor, stk_task *task);
stk_status stk_close_unit(stk_executor *executor, const stk_task *task);

/* failures.c */
stk_failure stk_save_failure(stk_status status, int unit, int item); /* takes the thread's error */
void stk_keep_failure(stk_failures *failures, stk_failure failure); /* frees it, or takes it over */
void stk_sort_failures(stk_failures *failures);

/* worker.c. After a failure, the context's sample is the one that failed. */
stk_status stk_worker_init(stk_worker *worker);
void stk_worker_destroy(stk_worker *worker);
stk_status stk_run_items(stk_worker *worker, const stk_task *task);
stk_status stk_run_samples(stk_worker *worker, stk_iter *iter, int unit, int begin, int end);
/* Gives the outputs of the nodes that are read ahead, in a row; or NULL after any failure. */
stk_batch *stk_read_sample(stk_worker *io_thread, stk_iter *iter, int unit, int sample);

/* early_read.c. A failure leaves no trace. */
void stk_read_early(stk_worker *io_thread, const stk_instance *reader, int64_t index);

/* substitutes.c. The first is stk_run_samples() for an iteration that replaces bad samples. */
stk_status stk_run_with_substitutes(stk_worker *worker, stk_iter *iter, int unit, int begin,
                                    int end);
stk_status stk_reseal_sources(const stk_plan *plan, const stk_iter *iter, int unit);
/* Whether the unit, while it is not running, has a substitute that is yet to be loaded. */
bool stk_has_stale_samples(const stk_plan *plan, const stk_iter *iter, int unit);

/* stall.c */
void stk_stall_watch_init(stk_stall_watch *watch, int64_t seconds);
void stk_look_for_stall(
    stk_executor *executor); /* under the main lock, which it lets go of to warn */

/* budget.c */
void stk_budget_trim(stk_executor *executor); /* frees the idle buffers that do not fit */
void stk_begin_charging(stk_worker *worker, const stk_iter *iter);
stk_status stk_end_charging(stk_worker *worker, const stk_task *task, stk_status status);
/* The rest are under the main lock. */
bool stk_budget_admits(const stk_executor *executor, const stk_iter *iter, int unit);
void stk_budget_learn(stk_executor *executor, const stk_iter *finished);
void stk_budget_open_unit(const stk_executor *executor, stk_iter *iter, int unit);
void stk_budget_close_unit(stk_executor *executor, const stk_iter *iter, int unit);
/* After a refusal: gives true if the unit is to start over with fewer threads. */
bool stk_budget_narrow(const stk_executor *executor, const stk_task *task);

/* gpu_setup.c */
stk_status stk_open_gpu(stk_executor *executor, stk_plan *plan);
void stk_close_gpu(stk_executor *executor);

/* gpu.c */
stk_status stk_run_on_gpu(stk_worker *worker, const stk_task *task);
stk_status stk_await_gpu(stk_executor *executor, const stk_task *task);

/* profile.c; under the main lock */
void stk_profile_task(const stk_worker *worker, const stk_task *task, int64_t start, int64_t ns);
void stk_profile_batch(const stk_executor *executor); /* when one is fetched */
stk_status stk_consumer_wait(stk_executor *executor, bool (*condition)(const stk_executor *),
                             int timeout_ms); /* stk_wait_for(), recorded */

/* trace_file.c */
stk_status stk_begin_trace_file(stk_executor *executor);
void stk_end_trace_file(stk_executor *executor);

/* outputs.c */
/* Gives each sample that is present its place in one block, and copies no elements. Absent ones are
 * left out of the batch, unless it is to keep their gaps. */
stk_status stk_lay_out(stk_column column, int size, bool keep_gaps, stk_pool *pool,
                       stk_batch **made);
stk_status stk_open_outputs(stk_executor *executor, stk_iter *iter, int *items);
void stk_gather_outputs(const stk_plan *plan, const stk_iter *iter, int sample);

#endif
