/* Does a job for each of a table's shards, on threads of its own, while the caller's reports
 * progress. */
#include "base/arith.h"
#include "base/error.h"
#include "formats/shards/table.h"
#include "os/clock.h"
#include "os/thread.h"
#include "storage/open_files.h"

#include <errno.h>

/* The jobs mostly wait for storage, so the number of cores does not matter. */
enum { LOCAL_THREADS = 16, MAX_THREADS = 32, REPORT_NS = 100000000 };

typedef struct {
    struct all_jobs *all;
    pthread_t thread;
    stk_shard *shard; /* is set under the lock, and is NULL between shards */
    stk_scan_control control;
} job_thread;

typedef struct all_jobs {
    stk_shard_table *table;
    stk_shard_job *job;
    void *context;
    job_thread threads[MAX_THREADS];

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t ended;
    int running;
    stk_shard *next, *end; /* a failure brings the end forward to its shard */
    size_t finished;
    const stk_error *error;
} all_jobs;

int stk_count_job_threads(const stk_shard_table *table)
{
    const int most = STK_MIN(table->is_remote ? MAX_THREADS : LOCAL_THREADS, stk_open_file_budget());

    return (int)STK_MIN(table->count, (size_t)most);
}

/* Keeps this thread's error, and gives up `shard` and all after it. Needs the lock. */
static void fail_from(all_jobs *s, stk_shard *shard, stk_status status)
{
    s->end = shard;
    stk_error_free(s->error);
    s->error = stk_error_save(status);
    for (job_thread *other = s->threads; other < s->threads + MAX_THREADS; other++)
        if (other->shard && other->shard >= shard)
            atomic_store(&other->control.cancelled, true);
}

static void *work(void *context)
{
    job_thread *self = context;
    all_jobs *s = self->all;

    pthread_mutex_lock(&s->lock);
    while (s->next < s->end) {
        stk_shard *shard = self->shard = s->next++;
        pthread_mutex_unlock(&s->lock);
        const stk_status status = s->job(s->table, shard, &self->control, s->context);
        pthread_mutex_lock(&s->lock);
        self->shard = NULL;
        atomic_store(&self->control.permille, 0);
        s->finished++;
        if (status != STK_OK && shard < s->end)
            fail_from(s, shard, status);
    }
    s->running--;
    pthread_cond_signal(&s->ended);
    pthread_mutex_unlock(&s->lock);
    return NULL;
}

/* Makes do with fewer threads than it wants, but not with none. Needs the lock. */
static void start_threads(all_jobs *s)
{
    const int wanted = stk_count_job_threads(s->table);

    for (job_thread *one = s->threads; one < s->threads + wanted; one++, s->running++) {
        one->all = s;
        errno = stk_thread_start(&one->thread, work, one);
        if (errno != 0) {
            if (s->running == 0)
                fail_from(s, s->next, stk_fail_errno("cannot start a thread"));
            return;
        }
    }
}

/* Whether threads are still at work after a little while. Needs the lock. */
static bool is_still_running(all_jobs *s)
{
    const int64_t until = stk_now_ns() + REPORT_NS;

    while (s->running > 0 && stk_cond_wait_until(&s->ended, &s->lock, until))
        continue;
    return s->running > 0;
}

static double fraction_done(all_jobs *s)
{
    double shards = (double)s->finished;

    for (int i = 0; i < MAX_THREADS; i++)
        shards += atomic_load(&s->threads[i].control.permille) / 1000.0;
    return shards / (double)s->table->count;
}

static void supervise(all_jobs *s, stk_scan_listener listener)
{
    stk_status heard = STK_OK;

    pthread_mutex_lock(&s->lock);
    start_threads(s);
    const int started = s->running;
    while (heard == STK_OK && is_still_running(s)) {
        const double done = fraction_done(s);
        pthread_mutex_unlock(&s->lock);
        heard = listener.hear ? listener.hear(listener.context, done) : STK_OK;
        pthread_mutex_lock(&s->lock);
    }
    if (heard != STK_OK)
        fail_from(s, s->table->shards, heard);
    pthread_mutex_unlock(&s->lock);
    for (int i = 0; i < started; i++)
        pthread_join(s->threads[i].thread, NULL);
}

stk_status stk_for_each_shard(stk_shard_table *table, stk_shard_job *job, void *context,
                              stk_scan_listener listener)
{
    all_jobs s = {.table = table,
                    .job = job,
                    .context = context,
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .next = table->shards,
                    .end = table->shards + table->count};

    stk_cond_init(&s.ended);
    supervise(&s, listener);
    pthread_cond_destroy(&s.ended);
    pthread_mutex_destroy(&s.lock);
    const stk_status status = s.error ? stk_error_raise(s.error) : STK_OK;
    stk_error_free(s.error);
    return status;
}
