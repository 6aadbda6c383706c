#include "base/error.h"
#include "exec/internal.h"
#include "os/thread.h"
#include "plan/options.h"

enum {
    THREADS_PER_WORKER = 24,
    MAX_THREADS = 256,
    /* Of the mean wait for a sample. Handing one from thread to thread costs about the lower. */
    SLOW_NS = 40000,
    FAST_NS = 10000,
    REMEMBERED_READS = 16,
    /* With this many samples for each thread, the next read never waits for a job. */
    SAMPLES_PER_THREAD = 8,
};

enum { UNREAD, READING, READ, TAKEN };

typedef struct {
    atomic_char state; /* Whoever moves it from UNREAD reads the sample. */
    stk_batch *outputs;
    int64_t bytes;
} read_slot;

struct stk_read_job {
    stk_iter *iter;
    int unit;

    /* Under the stage's lock. */
    bool is_submitted, is_queued;
    struct stk_read_job *later;
    int next, reading;
    read_slot slots[];
};

typedef struct prefetch {
    struct prefetch *next;
    const stk_instance *reader;
    int64_t begin, end;
} prefetch;

struct stk_io_stage {
    stk_executor *executor;
    _Atomic int64_t mean_wait_ns;
    atomic_bool is_on;

    pthread_mutex_t lock;         /* guards the rest */
    pthread_cond_t work, arrived; /* for its own threads, and for all others */
    bool is_stopped;
    stk_read_job *first;   /* the queue, oldest iteration first */
    int64_t waiting_bytes; /* read, and not yet taken */
    int64_t mean_bytes;    /* of a sample, or 0 before the first */
    prefetch *first_prefetch, *last_prefetch;
    int reading, prefetching;         /* threads */
    stk_worker *threads[MAX_THREADS]; /* They are started as they are needed, and stay. */
    int thread_count, max_threads;
};

/* The queue. All but the first two are under the lock. */

stk_status stk_read_job_create(stk_iter *iter, int unit, int capacity, stk_read_job **job)
{
    if (!(*job = stk_calloc(1, sizeof **job + (size_t)capacity * sizeof(read_slot))))
        return STK_ERROR_MEMORY;
    (*job)->iter = iter;
    (*job)->unit = unit;
    return STK_OK;
}

void stk_read_job_destroy(stk_read_job *job)
{
    for (int i = 0; job && i < job->next; i++)
        stk_batch_release(job->slots[i].outputs);
    stk_free(job);
}

static void enqueue(stk_io_stage *stage, stk_read_job *job)
{
    stk_read_job **link = &stage->first;

    while (*link && (*link)->iter->number <= job->iter->number)
        link = &(*link)->later;
    job->later = *link;
    job->is_queued = true;
    *link = job;
}

static void dequeue(stk_io_stage *stage, stk_read_job *job)
{
    stk_read_job **link = &stage->first;

    if (!job->is_queued)
        return;
    while (*link != job)
        link = &(*link)->later;
    *link = job->later;
    job->is_queued = false;
}

/* Reads that are under way count at the mean size. Until that is known, only a few go at once. */
static bool can_start_read(const stk_io_stage *stage)
{
    const int64_t window = stage->executor->plan->options.read_ahead_bytes;

    if (!stage->first || !stage->is_on || stage->is_stopped)
        return false;
    if (stage->mean_bytes == 0)
        return stage->reading < stage->executor->plan->options.num_threads;
    const int64_t held = stage->waiting_bytes + stage->reading * stage->mean_bytes;
    return held == 0 || held + stage->mean_bytes <= window;
}

/* Some threads are left for the samples that are wanted now. */
static bool can_start_prefetch(const stk_io_stage *stage)
{
    return stage->first_prefetch && !stage->is_stopped &&
           3 * stage->prefetching < 2 * stage->max_threads;
}

static int busy_threads(const stk_io_stage *stage)
{
    return stage->reading + stage->prefetching;
}

/* Passes over the samples that workers have begun themselves. */
static stk_read_job *claim_read(stk_io_stage *stage, int *sample)
{
    while (can_start_read(stage)) {
        stk_read_job *job = stage->first;
        char unread = UNREAD;
        *sample = job->next++;
        if (job->next == job->iter->size)
            dequeue(stage, job);
        if (atomic_compare_exchange_strong(&job->slots[*sample].state, &unread, READING))
            return job;
    }
    return NULL;
}

/* The threads. */

static void *run_thread(void *argument);

static void free_thread(stk_worker *thread)
{
    if (thread)
        stk_worker_destroy(thread);
    stk_free(thread);
}

static bool start_thread(stk_io_stage *stage)
{
    stk_worker *thread = NULL;

    if (STK_NEW(thread, 1) != STK_OK)
        return false;
    *thread = (stk_worker){.executor = stage->executor, .role = STK_IO_THREAD};
    if (stk_worker_init(thread) != STK_OK ||
        stk_thread_start(&thread->thread, run_thread, thread) != 0) {
        free_thread(thread);
        return false;
    }
    stage->threads[stage->thread_count++] = thread;
    return true;
}

/* Threads wake each other one by one, so none is woken in vain. Under the lock. */
static void wake_thread(stk_io_stage *stage)
{
    if (!can_start_read(stage) && !can_start_prefetch(stage))
        return;
    if (busy_threads(stage) < stage->thread_count)
        pthread_cond_signal(&stage->work);
    else if (stage->thread_count < stage->max_threads && !start_thread(stage))
        stage->max_threads = stage->thread_count; /* With none at all, the workers read. */
}

static int64_t bytes_of(const stk_batch *outputs)
{
    int64_t bytes = 0;

    for (int i = 0; outputs && i < outputs->count; i++)
        if (outputs->samples[i].present)
            bytes += (int64_t)stk_tensor_bytes(&outputs->samples[i].tensor);
    return bytes;
}

/* Called and left with the lock held. */
static void read_sample(stk_io_stage *stage, stk_worker *thread, stk_read_job *job, int sample)
{
    read_slot *slot = &job->slots[sample];

    job->reading++;
    stage->reading++;
    wake_thread(stage);
    pthread_mutex_unlock(&stage->lock);
    stk_batch *outputs = stk_read_sample(thread, job->iter, job->unit, sample);
    const int64_t bytes = bytes_of(outputs);
    pthread_mutex_lock(&stage->lock);
    slot->outputs = outputs;
    slot->bytes = bytes;
    slot->state = READ;
    stage->waiting_bytes += bytes;
    if (outputs) {
        const int64_t mean = stage->mean_bytes ? stage->mean_bytes : bytes;
        stage->mean_bytes = STK_MAX(mean + (bytes - mean) / REMEMBERED_READS, 1);
    }
    job->reading--;
    stage->reading--;
    pthread_cond_broadcast(&stage->arrived);
}

/* Likewise. */
static void run_prefetch(stk_io_stage *stage, stk_worker *thread)
{
    prefetch *job = stage->first_prefetch;

    stage->first_prefetch = job->next;
    stage->prefetching++;
    wake_thread(stage);
    pthread_mutex_unlock(&stage->lock);
    if (job->begin == job->end)
        stk_read_early(thread, job->reader, job->begin);
    else
        job->reader->call->op->advise(job->reader->state, STK_PREFETCH, job->begin, job->end);
    stk_clear_error();
    stk_free(job);
    pthread_mutex_lock(&stage->lock);
    stage->prefetching--;
    pthread_cond_broadcast(&stage->arrived);
}

static void *run_thread(void *argument)
{
    stk_worker *thread = argument;
    stk_io_stage *stage = thread->executor->io;

    stk_thread_set_name("stoker reading");
    stk_configure_thread(thread->executor->plan, -1);
    pthread_mutex_lock(&stage->lock);
    while (!stage->is_stopped) {
        if (can_start_prefetch(stage)) {
            run_prefetch(stage, thread);
            continue;
        }
        int sample = 0;
        stk_read_job *job = claim_read(stage, &sample);
        if (job) {
            read_sample(stage, thread, job, sample);
            continue;
        }
        if (busy_threads(stage) == 0)
            pthread_cond_broadcast(&stage->arrived); /* It is idle. */
        pthread_cond_wait(&stage->work, &stage->lock);
    }
    pthread_mutex_unlock(&stage->lock);
    return NULL;
}

/* Jobs. */

void stk_io_submit(stk_io_stage *stage, stk_read_job *job)
{
    pthread_mutex_lock(&stage->lock);
    if (!job->is_submitted && job->iter->size > 0)
        enqueue(stage, job);
    job->is_submitted = true;
    wake_thread(stage);
    pthread_mutex_unlock(&stage->lock);
}

void stk_io_prefetch(stk_io_stage *stage, const stk_instance *reader, int64_t begin, int64_t end)
{
    prefetch *job = stk_calloc(1, sizeof *job);

    if (!job)
        return;
    *job = (prefetch){NULL, reader, begin, end};
    pthread_mutex_lock(&stage->lock);
    *(stage->first_prefetch ? &stage->last_prefetch->next : &stage->first_prefetch) = job;
    stage->last_prefetch = job;
    wake_thread(stage);
    pthread_mutex_unlock(&stage->lock);
}

void stk_io_cancel(stk_io_stage *stage, stk_read_job *job)
{
    pthread_mutex_lock(&stage->lock);
    dequeue(stage, job);
    pthread_mutex_unlock(&stage->lock);
}

/* Under the lock. */
static stk_batch *take_slot(stk_io_stage *stage, read_slot *slot)
{
    stk_batch *outputs = slot->outputs;

    stage->waiting_bytes -= slot->bytes;
    slot->outputs = NULL;
    slot->bytes = 0;
    return outputs;
}

void stk_io_retire(stk_io_stage *stage, stk_read_job *job)
{
    pthread_mutex_lock(&stage->lock);
    dequeue(stage, job);
    while (job->reading > 0)
        pthread_cond_wait(&stage->arrived, &stage->lock);
    for (int i = 0; i < job->iter->size; i++) {
        stk_batch_release(take_slot(stage, &job->slots[i]));
        atomic_store_explicit(&job->slots[i].state, UNREAD, memory_order_relaxed);
    }
    job->next = 0;
    job->is_submitted = false;
    wake_thread(stage);
    pthread_mutex_unlock(&stage->lock);
}

stk_batch *stk_io_take(stk_io_stage *stage, stk_read_job *job, int sample)
{
    read_slot *slot = &job->slots[sample];
    char unread = UNREAD;

    if (atomic_compare_exchange_strong(&slot->state, &unread, TAKEN))
        return NULL;
    pthread_mutex_lock(&stage->lock);
    while (slot->state == READING)
        pthread_cond_wait(&stage->arrived, &stage->lock);
    stk_batch *outputs = take_slot(stage, slot);
    wake_thread(stage);
    pthread_mutex_unlock(&stage->lock);
    return outputs;
}

/* Telling slow storage from fast. Of two threads that add to the mean at once, one may be lost. */

void stk_io_note_wait(stk_io_stage *stage, int64_t ns)
{
    const bool was_on = atomic_load_explicit(&stage->is_on, memory_order_relaxed);
    const int64_t before = atomic_load_explicit(&stage->mean_wait_ns, memory_order_relaxed);
    const int64_t mean = before + (ns - before) / REMEMBERED_READS;

    if (mean != before)
        atomic_store_explicit(&stage->mean_wait_ns, mean, memory_order_relaxed);
    if (was_on == (mean > (was_on ? FAST_NS : SLOW_NS)))
        return;
    pthread_mutex_lock(&stage->lock);
    stage->is_on = !was_on;
    wake_thread(stage);
    pthread_mutex_unlock(&stage->lock);
}

int64_t stk_io_window(stk_io_stage *stage)
{
    const int64_t bytes = stage->executor->plan->options.read_ahead_bytes;

    if (!stage->is_on)
        return 0;
    pthread_mutex_lock(&stage->lock);
    const int64_t fitting = stage->mean_bytes ? bytes / stage->mean_bytes : 0;
    const int64_t samples = STK_MIN(fitting, (int64_t)stage->max_threads * SAMPLES_PER_THREAD);
    pthread_mutex_unlock(&stage->lock);
    return samples;
}

stk_thread_status *stk_io_thread_status(stk_io_stage *stage, int index)
{
    pthread_mutex_lock(&stage->lock);
    stk_worker *thread = index < stage->thread_count ? stage->threads[index] : NULL;
    pthread_mutex_unlock(&stage->lock);
    return thread ? &thread->context.status : NULL;
}

/* Starting and stopping. */

stk_status stk_io_stage_create(stk_executor *executor, stk_io_stage **made)
{
    const int64_t wanted = (int64_t)executor->plan->options.num_threads * THREADS_PER_WORKER;
    const int64_t descriptors = 2 * (int64_t)stk_open_file_budget(); /* Each holds a file open. */
    stk_io_stage *stage = NULL;

    STK_TRY(STK_NEW(stage, 1));
    stage->executor = executor;
    stage->max_threads = (int)STK_MIN(wanted, STK_MIN(descriptors, MAX_THREADS));
    pthread_mutex_init(&stage->lock, NULL);
    stk_cond_init(&stage->work);
    stk_cond_init(&stage->arrived);
    *made = stage;
    return STK_OK;
}

void stk_io_stage_stop(stk_io_stage *stage)
{
    pthread_mutex_lock(&stage->lock);
    stage->is_stopped = true;
    pthread_cond_broadcast(&stage->work);
    pthread_cond_broadcast(&stage->arrived);
    pthread_mutex_unlock(&stage->lock);
}

static bool is_idle(const stk_io_stage *stage)
{
    return busy_threads(stage) == 0 &&
           (stage->thread_count == 0 || !(can_start_read(stage) || can_start_prefetch(stage)));
}

bool stk_io_stage_await_idle(stk_io_stage *stage, int64_t deadline_ns)
{
    pthread_mutex_lock(&stage->lock);
    while (!is_idle(stage) && stk_cond_wait_until(&stage->arrived, &stage->lock, deadline_ns))
        continue;
    const bool idle = is_idle(stage);
    pthread_mutex_unlock(&stage->lock);
    return idle;
}

void stk_io_stage_join(stk_io_stage *stage)
{
    for (int i = 0; i < stage->thread_count; i++)
        pthread_join(stage->threads[i]->thread, NULL);
    pthread_mutex_lock(&stage->lock);
    stage->first = NULL; /* The jobs are about to go. */
    pthread_mutex_unlock(&stage->lock);
}

void stk_io_stage_destroy(stk_io_stage *stage)
{
    if (!stage)
        return;
    for (int i = 0; i < stage->thread_count; i++)
        free_thread(stage->threads[i]);
    for (prefetch *job = stage->first_prefetch, *next = NULL; job; job = next) {
        next = job->next;
        stk_free(job);
    }
    pthread_cond_destroy(&stage->work);
    pthread_cond_destroy(&stage->arrived);
    pthread_mutex_destroy(&stage->lock);
    stk_free(stage);
}
