#include "os/tasks.h"

#include "base/arith.h"
#include "base/error.h"
#include "os/clock.h"
#include "os/thread.h"

#include <errno.h>

enum { MAX_THREADS = 32, POLL_NS = 100000000 };

typedef struct {
    const stk_tasks *tasks;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t ended;
    size_t next, running;
    const stk_error *error;
} pool;

/* Takes the lock again after a call. */
static void lock_with_result(pool *p, stk_status status)
{
    pthread_mutex_lock(&p->lock);
    if (status != STK_OK && !p->error)
        p->error = stk_error_save(status);
}

static void *work(void *context)
{
    pool *p = context;

    pthread_mutex_lock(&p->lock);
    while (p->next < p->tasks->count && !p->error) {
        const size_t number = p->next++;
        pthread_mutex_unlock(&p->lock);
        lock_with_result(p, p->tasks->run(p->tasks->context, number));
    }
    if (--p->running == 0)
        pthread_cond_signal(&p->ended);
    pthread_mutex_unlock(&p->lock);
    return NULL;
}

/* Makes do with fewer threads than it wants, but not with none. */
static void supervise(pool *p)
{
    pthread_t threads[MAX_THREADS];
    size_t started = 0;

    pthread_mutex_lock(&p->lock);
    while (started < STK_MIN(p->tasks->count, MAX_THREADS) &&
           (errno = stk_thread_start(&threads[started], work, p)) == 0)
        p->running = ++started;
    if (started == 0 && p->tasks->count > 0)
        p->error = stk_error_save(stk_fail_errno("cannot start a thread"));
    while (p->running > 0) {
        stk_cond_wait_until(&p->ended, &p->lock, stk_now_ns() + POLL_NS);
        pthread_mutex_unlock(&p->lock);
        lock_with_result(p, p->tasks->poll(p->tasks->context));
    }
    pthread_mutex_unlock(&p->lock);
    while (started > 0)
        pthread_join(threads[--started], NULL);
}

stk_status stk_run_tasks(const stk_tasks *tasks)
{
    pool p = {.tasks = tasks, .lock = PTHREAD_MUTEX_INITIALIZER};

    stk_cond_init(&p.ended);
    supervise(&p);
    pthread_cond_destroy(&p.ended);
    pthread_mutex_destroy(&p.lock);
    const stk_status status = p.error ? stk_error_raise(p.error) : STK_OK;
    stk_error_free(p.error);
    return status;
}
