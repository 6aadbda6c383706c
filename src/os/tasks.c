#include "os/tasks.h"

#include "base/arith.h"
#include "base/error.h"
#include "os/clock.h"
#include "os/thread.h"

#include <errno.h>

enum { POLL_NS = 100000000 };

typedef struct {
    struct pool *pool;
    pthread_t thread;
    size_t number; /* of its last task; under the lock */
    stk_task_control control;
} task_thread;

typedef struct pool {
    const stk_tasks *tasks;
    task_thread threads[STK_MAX_TASK_THREADS];

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t ended;
    int running;
    size_t next, end; /* A failure brings the end forward to its task. */
    size_t finished;
    const stk_error *error;
} pool;

/* All but work() and the last are under the lock. */

/* Keeps this thread's error, and gives up that task and all after it. */
static void fail_from(pool *p, size_t number, stk_status status)
{
    p->end = number;
    stk_error_free(p->error);
    p->error = stk_error_save(status);
    for (task_thread *other = p->threads; other < p->threads + STK_MAX_TASK_THREADS; other++)
        if (other->number >= number)
            other->control.is_cancelled = true;
}

static void *work(void *context)
{
    task_thread *self = context;
    pool *p = self->pool;

    pthread_mutex_lock(&p->lock);
    while (p->next < p->end) {
        const size_t number = self->number = p->next++;
        pthread_mutex_unlock(&p->lock);
        const stk_status status = p->tasks->run(p->tasks->context, number, &self->control);
        pthread_mutex_lock(&p->lock);
        self->control.permille = 0;
        p->finished++;
        if (status != STK_OK && number < p->end)
            fail_from(p, number, status);
    }
    p->running--;
    pthread_cond_signal(&p->ended);
    pthread_mutex_unlock(&p->lock);
    return NULL;
}

/* Makes do with fewer threads than it wants, but not with none. */
static void start_threads(pool *p)
{
    const size_t wanted = STK_MIN(p->tasks->count, (size_t)p->tasks->threads);

    for (task_thread *one = p->threads; one < p->threads + wanted; one++, p->running++) {
        one->pool = p;
        errno = stk_thread_start(&one->thread, work, one);
        if (errno != 0) {
            if (p->running == 0)
                fail_from(p, 0, stk_fail_errno("cannot start a thread"));
            return;
        }
    }
}

/* Whether threads are still at work after a little while. */
static bool is_still_running(pool *p)
{
    const int64_t until = stk_now_ns() + POLL_NS;

    while (p->running > 0 && stk_cond_wait_until(&p->ended, &p->lock, until))
        continue;
    return p->running > 0;
}

static stk_status poll_tasks(pool *p)
{
    double done = (double)p->finished;

    for (int i = 0; i < STK_MAX_TASK_THREADS; i++)
        done += p->threads[i].control.permille / 1000.0;
    pthread_mutex_unlock(&p->lock);
    const stk_status status = p->tasks->poll(p->tasks->context, done / (double)p->tasks->count);
    pthread_mutex_lock(&p->lock);
    return status;
}

stk_status stk_run_tasks(const stk_tasks *tasks)
{
    pool p = {.tasks = tasks, .lock = PTHREAD_MUTEX_INITIALIZER, .end = tasks->count};
    stk_status status = STK_OK;

    stk_cond_init(&p.ended);
    pthread_mutex_lock(&p.lock);
    start_threads(&p);
    const int started = p.running;
    while (status == STK_OK && is_still_running(&p))
        status = poll_tasks(&p);
    if (status != STK_OK)
        fail_from(&p, 0, status);
    pthread_mutex_unlock(&p.lock);
    for (int i = 0; i < started; i++)
        pthread_join(p.threads[i].thread, NULL);
    pthread_cond_destroy(&p.ended);
    pthread_mutex_destroy(&p.lock);
    status = p.error ? stk_error_raise(p.error) : STK_OK;
    stk_error_free(p.error);
    return status;
}
