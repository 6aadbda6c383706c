/* Reading ahead. While storage answers at once, a worker reads its own samples, which leaves them
 * in its cache. Once reads are seen to wait, threads that do nothing else read all the samples that
 * are scheduled, one each at a time, and workers are given only those that have arrived.
 *
 * A read that fails here leaves no trace. The worker does it again, and reports what it meets. */
#include "exec/internal.h"
#include "storage/open_files.h"

#include <sys/resource.h>

enum {
    FETCHERS_PER_WORKER = 24,
    MOST_FETCHERS = 256,
    /* Of the mean wait for a sample. Handing one from thread to thread costs about the lower. */
    SLOW_NS = 40000,
    FAST_NS = 10000,
    REMEMBERED_READS = 16,
};

/* Telling slow storage from fast. */

long stk_count_sleeps(void)
{
    struct rusage usage;

    return getrusage(RUSAGE_THREAD, &usage) == 0 ? usage.ru_nvcsw : 0;
}

void stk_note_wait(stk_worker *worker)
{
    stk_read_ahead *ahead = &worker->executor->read_ahead;

    if (worker->waited_ns < 0)
        return;
    ahead->mean_wait_ns += (worker->waited_ns - ahead->mean_wait_ns) / REMEMBERED_READS;
    ahead->is_on = ahead->limit > 0 && ahead->mean_wait_ns > (ahead->is_on ? FAST_NS : SLOW_NS);
}

/* Handing out reads, and the samples that have been read. */

int stk_items_to_hand_out(const stk_executor *executor, const stk_iter *iter, int unit, int most)
{
    const stk_progress *progress = &iter->progress[unit];
    const int end = STK_MIN(progress->handed_out + most, progress->items);
    int item = progress->handed_out;

    while (item < STK_MIN(end, progress->reads_out) && progress->is_read[item])
        item++;
    if (item >= progress->reads_out && !(executor->read_ahead.is_on && progress->is_read))
        item = end;
    return item - progress->handed_out;
}

bool stk_has_read(const stk_executor *executor, const stk_iter *iter, int unit)
{
    const stk_progress *progress = &iter->progress[unit];

    return executor->read_ahead.is_on && progress->is_read && progress->phase <= STK_WORKING &&
           !progress->failed && STK_MAX(progress->reads_out, progress->handed_out) < iter->size;
}

void stk_claim_read(stk_task *task)
{
    stk_progress *progress = &task->iter->progress[task->unit];

    task->phase = STK_READING;
    task->begin = STK_MAX(progress->reads_out, progress->handed_out);
    task->end = progress->reads_out = task->begin + 1;
    progress->reading++;
}

/* What was read. */

stk_status stk_prepare_reads(const stk_plan *plan, stk_iter *iter)
{
    for (int unit = 0; unit < plan->unit_count; unit++) {
        if (plan->units[unit].reads.count > 0) {
            STK_TRY(STK_NEW(iter->progress[unit].is_read, plan->options.batch_size));
            STK_TRY(STK_NEW(iter->progress[unit].read, plan->options.batch_size));
        }
    }
    return STK_OK;
}

void stk_drop_reads(const stk_plan *plan, stk_iter *iter)
{
    for (int unit = 0; iter->progress && unit < plan->unit_count; unit++) {
        const stk_progress *progress = &iter->progress[unit];
        for (int i = 0; progress->read && i < progress->reads_out; i++)
            stk_batch_release(progress->read[i]);
        stk_free(progress->read);
        stk_free(progress->is_read);
    }
}

/* The fetchers. They are started as they are needed, and stay until the end. */

stk_status stk_read_ahead_init(stk_executor *executor)
{
    stk_read_ahead *ahead = &executor->read_ahead;
    const int64_t wanted = (int64_t)executor->plan->options.num_threads * FETCHERS_PER_WORKER;
    const int64_t descriptors = 2 * (int64_t)stk_descriptor_budget(); /* Each holds a file open. */

    ahead->limit = (int)STK_MIN(wanted, STK_MIN(descriptors, MOST_FETCHERS));
    return STK_NEW(ahead->fetchers, ahead->limit);
}

static void dismiss(stk_worker *fetcher)
{
    if (fetcher)
        stk_worker_destroy(fetcher);
    stk_free(fetcher);
}

static bool hire(stk_executor *executor)
{
    stk_read_ahead *ahead = &executor->read_ahead;
    stk_worker *fetcher = NULL;

    if (STK_NEW(fetcher, 1) != STK_OK)
        return false;
    *fetcher = (stk_worker){.executor = executor, .role = STK_FETCHES};
    if (stk_worker_init(fetcher) != STK_OK || stk_start_thread(fetcher) != 0) {
        dismiss(fetcher);
        return false;
    }
    ahead->fetchers[ahead->count++] = fetcher;
    return true;
}

void stk_wake_fetcher(stk_executor *executor)
{
    stk_read_ahead *ahead = &executor->read_ahead;

    if (ahead->busy < ahead->count) {
        pthread_cond_signal(&executor->reads);
    } else if (ahead->count < ahead->limit && !hire(executor)) {
        ahead->limit = ahead->count; /* With none at all, the workers go on reading. */
        ahead->is_on = ahead->count > 0;
    }
}

void stk_read_ahead_stop(stk_read_ahead *ahead)
{
    for (; ahead->count > 0; ahead->count--) {
        pthread_join(ahead->fetchers[ahead->count - 1]->thread, NULL);
        dismiss(ahead->fetchers[ahead->count - 1]);
    }
}
