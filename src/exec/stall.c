/* Warning of a pipeline that makes no progress. Those who wait for it do the watching. */
#include "base/compose.h"
#include "base/error.h"
#include "exec/internal.h"
#include "os/clock.h"

#include <inttypes.h>

enum { LOOKS = 10, MOST_NAMED = 4 };

#define NS_PER_SECOND INT64_C(1000000000)

void stk_stall_watch_init(stk_stall_watch *watch, int64_t seconds)
{
    *watch = (stk_stall_watch){.timeout_ns = seconds * NS_PER_SECOND,
                               .look_ns = seconds * NS_PER_SECOND / LOOKS,
                               .steps = -1};
}

/* The workers, then the I/O stage's threads, and NULL after those. */
static stk_thread_status *thread_status_at(const stk_executor *executor, int index)
{
    const int workers = executor->plan->options.num_threads;

    return index < workers ? &executor->workers[index].context.status
                           : stk_io_thread_status(executor->io, index - workers);
}

static int64_t count_steps(const stk_executor *executor)
{
    int64_t steps = executor->requested + executor->fetched;
    const stk_thread_status *thread = NULL;

    for (int i = 0; (thread = thread_status_at(executor, i)); i++)
        steps += thread->steps;
    return steps;
}

static void write_node(FILE *out, const stk_instance *node)
{
    fprintf(out, "%s in node '%s'", node->call->op->name, node->name);
}

static void write_source(FILE *out, stk_thread_status *thread)
{
    pthread_mutex_lock(&thread->source_lock);
    const char *source = thread->source;
    if (source)
        fprintf(out, ", on %s", source);
    pthread_mutex_unlock(&thread->source_lock);
}

/* Gives how many threads are in a node. */
static int write_busy_threads(FILE *out, const stk_executor *executor)
{
    stk_thread_status *thread = NULL;
    int count = 0;

    for (int i = 0; (thread = thread_status_at(executor, i)); i++) {
        const stk_instance *node = thread->node;
        if (!node || ++count > MOST_NAMED)
            continue;
        fputs(count > 1 ? "; and for " : "", out);
        write_node(out, node);
        write_source(out, thread);
    }
    if (count > MOST_NAMED)
        fprintf(out, "; and for %d more", count - MOST_NAMED);
    return count;
}

static stk_status write_warning(FILE *out, const void *context)
{
    const stk_executor *executor = context;
    const stk_instance *starved = executor->starved;

    fprintf(out, "the pipeline has made no progress for %" PRId64 " s: it is waiting for ",
            executor->stall.due_ns / NS_PER_SECOND);
    if (write_busy_threads(out, executor) > 0)
        return STK_OK;
    if (!executor->oldest && starved) {
        write_node(out, starved);
        fputs(" to be fed", out);
    } else {
        fputs(executor->device ? "the GPU" : "the system to give it memory or a core", out);
    }
    return STK_OK;
}

void stk_look_for_stall(stk_executor *executor)
{
    const stk_options *options = &executor->plan->options;
    stk_stall_watch *watch = &executor->stall;
    const int64_t steps = count_steps(executor), now = stk_now_ns();
    char *warning = NULL;

    if (steps != watch->steps) {
        watch->steps = steps;
        watch->since = now;
        watch->due_ns = watch->timeout_ns;
    }
    if (now - watch->since < watch->due_ns || !options->warn ||
        stk_compose(write_warning, executor, &warning) != STK_OK)
        return;
    while (watch->due_ns <= now - watch->since)
        watch->due_ns *= 2;
    pthread_mutex_unlock(&executor->lock);
    stk_warn_pipeline(options, "%s", warning);
    stk_free(warning);
    pthread_mutex_lock(&executor->lock);
}
