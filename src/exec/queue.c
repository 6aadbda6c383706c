#include "base/error.h"
#include "exec/internal.h"
#include "os/clock.h"
#include "os/thread.h"

enum { MAX_LOOKAHEAD = 64 }; /* iterations */

void stk_queue_iter(stk_executor *executor, stk_iter *iter)
{
    pthread_mutex_lock(&executor->lock);
    iter->older = executor->newest;
    *(iter->older ? &iter->older->newer : &executor->oldest) = iter;
    executor->newest = iter;
    for (int unit = 0; unit < executor->plan->unit_count; unit++)
        stk_offer_reads(executor, iter, unit);
    pthread_cond_signal(&executor->work);
    pthread_mutex_unlock(&executor->lock);
}

stk_status stk_wait_for(stk_executor *executor, bool (*condition)(const stk_executor *),
                        int timeout_ms)
{
    const int64_t end = stk_deadline_in(timeout_ms);

    while (!condition(executor)) {
        const int64_t next_look = stk_now_ns() + executor->stall.look_ns;
        if (stk_cond_wait_until(&executor->changed, &executor->lock, STK_MIN(next_look, end)) ||
            condition(executor))
            continue;
        stk_look_for_stall(executor);
        if (end <= next_look)
            return stk_fail(STK_TIMED_OUT, "the pipeline was not ready within %d ms", timeout_ms);
    }
    return STK_OK;
}

stk_status stk_await_io(const stk_executor *executor, int64_t deadline_ns, int timeout_ms)
{
    if (!executor->io || stk_io_stage_await_idle(executor->io, deadline_ns))
        return STK_OK;
    return stk_fail(STK_TIMED_OUT, "the pipeline was not ready within %d ms", timeout_ms);
}

static bool nothing_to_wait_for(const stk_executor *executor)
{
    return executor->state >= STK_STOPPING || executor->fetched == executor->requested ||
           (executor->oldest && executor->oldest->first_unfinished == executor->plan->unit_count);
}

static stk_status await_oldest(stk_executor *executor, int timeout_ms)
{
    STK_TRY(stk_consumer_wait(executor, nothing_to_wait_for, timeout_ms));
    STK_TRY(stk_check_alive(executor));
    if (executor->fetched == executor->requested) {
        stk_fail(STK_ERROR_STATE, "there is nothing to fetch: no iteration is scheduled");
        return STK_ERROR_STATE;
    }
    return STK_OK;
}

static void take_oldest(stk_executor *executor, stk_iter **taken)
{
    *taken = executor->oldest;
    executor->oldest = (*taken)->newer;
    *(executor->oldest ? &executor->oldest->older : &executor->newest) = NULL;
    executor->fetched += !(*taken)->abandoned;
    if (!(*taken)->abandoned && !(*taken)->picks) {
        executor->consumed.iterations++;
        executor->consumed.tickets += (*taken)->size;
    }
    if (!(*taken)->abandoned)
        stk_profile_batch(executor);
    if (executor->oldest)
        pthread_cond_signal(&executor->work); /* A queue has room again. */
    pthread_cond_broadcast(&executor->changed);
}

static stk_status hand_over(const stk_plan *plan, stk_iter *iter, stk_batch **outputs)
{
    if (iter->failures.first.error)
        return stk_error_raise(iter->failures.first.error);
    for (int i = 0; i < plan->output_count; i++)
        outputs[i] = stk_batch_retain(iter->outputs[i]);
    return STK_OK;
}

static void report(stk_iter *iter, stk_outcome *outcome)
{
    stk_sort_failures(&iter->failures);
    *outcome = (stk_outcome){true, iter->failures, iter->replay_records};
    iter->failures = (stk_failures){0};
    iter->replay_records = NULL;
}

/* Drops abandoned iterations until the oldest is a wanted one. It lets go of the lock for that. */
static stk_status await_wanted(stk_executor *executor, int timeout_ms)
{
    for (stk_iter *iter = NULL;;) {
        STK_TRY(await_oldest(executor, timeout_ms));
        if (!executor->oldest->abandoned)
            return STK_OK;
        take_oldest(executor, &iter);
        pthread_mutex_unlock(&executor->lock);
        stk_iter_destroy(executor, iter);
        pthread_mutex_lock(&executor->lock);
    }
}

static stk_status take_wanted(stk_executor *executor, int timeout_ms, stk_iter **taken)
{
    pthread_mutex_lock(&executor->lock);
    const stk_status status = await_wanted(executor, timeout_ms);
    if (status == STK_OK)
        take_oldest(executor, taken);
    pthread_mutex_unlock(&executor->lock);
    return status;
}

stk_status stk_executor_peek(stk_executor *executor, int timeout_ms, stk_batch **outputs)
{
    pthread_mutex_lock(&executor->lock);
    stk_status status = await_wanted(executor, timeout_ms);
    if (status == STK_OK)
        status = hand_over(executor->plan, executor->oldest, outputs);
    pthread_mutex_unlock(&executor->lock);
    return status;
}

stk_status stk_executor_fetch(stk_executor *executor, int timeout_ms, stk_batch **outputs,
                              stk_outcome *or_null)
{
    stk_iter *iter = NULL;

    STK_TRY(take_wanted(executor, timeout_ms, &iter));
    const stk_status status = hand_over(executor->plan, iter, outputs);
    if (or_null)
        report(iter, or_null);
    stk_iter_destroy(executor, iter);
    stk_budget_trim(executor);
    stk_pool_age(executor->pool);
    for (int i = 0; i < executor->plan->options.num_threads; i++)
        stk_pool_age(executor->workers[i].context.pool);
    return status;
}

stk_status stk_executor_settle(stk_executor *executor, int timeout_ms)
{
    const int64_t deadline = stk_deadline_in(timeout_ms);

    pthread_mutex_lock(&executor->lock);
    executor->settling++;
    const stk_status status = stk_consumer_wait(executor, stk_is_idle, timeout_ms);
    executor->settling--;
    pthread_mutex_unlock(&executor->lock);
    return status == STK_OK ? stk_await_io(executor, deadline, timeout_ms) : status;
}

void stk_executor_prefetch(stk_executor *executor, const stk_instance *reader, int64_t begin,
                           int64_t end)
{
    if (executor->io)
        stk_io_prefetch(executor->io, reader, begin, end);
}

int stk_executor_lookahead(stk_executor *executor)
{
    const stk_options *options = &executor->plan->options;
    const int64_t window = executor->io && !options->max_memory ? stk_io_window(executor->io) : 0;

    return stk_plan_depth(executor->plan) +
           (int)STK_MIN(window / options->batch_size, MAX_LOOKAHEAD);
}

int64_t stk_executor_pending(stk_executor *executor)
{
    pthread_mutex_lock(&executor->lock);
    const int64_t pending = executor->requested - executor->fetched;
    pthread_mutex_unlock(&executor->lock);
    return pending;
}

stk_counters stk_executor_counters(stk_executor *executor)
{
    pthread_mutex_lock(&executor->lock);
    const stk_counters counters = executor->consumed;
    pthread_mutex_unlock(&executor->lock);
    return counters;
}

stk_node_stats stk_executor_node_stats(stk_executor *executor, int node)
{
    pthread_mutex_lock(&executor->lock);
    const stk_node_stats stats = executor->stats[node];
    pthread_mutex_unlock(&executor->lock);
    return stats;
}
