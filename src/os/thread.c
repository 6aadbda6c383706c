#include "os/thread.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/limit.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <time.h>

typedef struct {
    void *(*run)(void *);
    void *argument;
    stk_limits limits;
} thread_start;

static void *enter(void *given)
{
    const thread_start start = *(thread_start *)given;

    stk_free(given);
    stk_swap_thread_limits(start.limits);
    return start.run(start.argument);
}

static int create_without_signals(pthread_t *thread, thread_start *start)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF};
    sigset_t blocked, before;

    sigfillset(&blocked);
    for (size_t i = 0; i < STK_COUNT(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    const int error = pthread_create(thread, NULL, enter, start);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

int stk_thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    thread_start *start = stk_calloc(1, sizeof *start);

    if (!start)
        return ENOMEM;
    *start = (thread_start){run, argument, stk_thread_limits()};
    const int error = create_without_signals(thread, start);
    if (error)
        stk_free(start);
    return error;
}

void stk_thread_set_name(const char *name)
{
    pthread_setname_np(pthread_self(), name);
}

long stk_thread_sleep_count(void)
{
    struct rusage usage;

    return getrusage(RUSAGE_THREAD, &usage) == 0 ? usage.ru_nvcsw : 0;
}

void stk_cond_init(pthread_cond_t *cond)
{
    pthread_condattr_t monotonic;

    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(cond, &monotonic);
    pthread_condattr_destroy(&monotonic);
}

bool stk_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *lock, int64_t deadline_ns)
{
    const struct timespec deadline = {deadline_ns / 1000000000, deadline_ns % 1000000000};

    return pthread_cond_timedwait(cond, lock, &deadline) != ETIMEDOUT;
}
