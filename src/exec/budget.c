/* Keeping within max_memory. Each iteration has an account, which pays for the buffers that are
 * taken for it until they are released or the caller has it. */
#include "base/error.h"
#include "exec/internal.h"

#include <inttypes.h>

/* An unusually large batch should not hold prefetching back for ever. */
enum { FORGETTING_ITERATIONS = 256 };

static bool is_finished(const stk_executor *executor, const stk_iter *iter)
{
    return iter->first_unfinished == executor->plan->unit_count;
}

/* The oldest always may, so that each iteration either runs or is refused on its own merits. */
bool stk_budget_admits(const stk_executor *executor, const stk_iter *iter)
{
    if (!iter->account || iter->begun || !iter->older)
        return true;
    if (executor->iteration_bytes == 0)
        return false;
    int64_t left = executor->plan->options.max_memory - executor->iteration_bytes;
    for (iter = iter->older; iter && left >= 0; iter = iter->older) {
        const int64_t held = iter->account->bytes;
        left -= is_finished(executor, iter) ? held : STK_MAX(held, executor->iteration_bytes);
    }
    return left >= 0;
}

void stk_budget_learn(stk_executor *executor, const stk_iter *iter)
{
    const int64_t known = executor->iteration_bytes;

    if (!iter->account || iter->failures.first.status != STK_OK || iter->abandoned ||
        iter->replay_records)
        return; /* It has not needed what a whole one does. */
    const int64_t peak = iter->account->peak;
    executor->iteration_bytes = STK_MAX(STK_MAX(peak, 1), known - known / FORGETTING_ITERATIONS);
}

void stk_budget_trim(stk_executor *executor)
{
    int64_t room = executor->plan->options.max_memory;

    if (room == 0)
        return;
    pthread_mutex_lock(&executor->lock);
    for (const stk_iter *iter = executor->oldest; iter; iter = iter->newer)
        room -= iter->account->bytes;
    pthread_mutex_unlock(&executor->lock);

    /* Pinned memory is the dearest to get again, and whole batches are next. */
    if (executor->pinned)
        room -= stk_pool_trim(executor->pinned, room);
    room -= stk_pool_trim(executor->pool, room);
    for (int i = 0; i < executor->plan->options.num_threads; i++)
        room -= stk_pool_trim(executor->workers[i].context.pool, room);
}

static void make_room(void *executor)
{
    stk_budget_trim(executor);
}

static stk_status refuse(stk_worker *worker, const stk_task *task, int64_t needed)
{
    const stk_unit_kind kind = worker->executor->plan->units[task->unit].kind;
    const int64_t limit = task->iter->account->limit;

    worker->context.failed_to_load = false; /* The sample is not to blame. */
    if (task->phase == STK_WORKING && kind != STK_UNIT_GPU)
        return stk_error_prefix(STK_ERROR_LIMIT,
                                "max_memory is %" PRId64 ", and a batch needs at least %" PRId64
                                " bytes, by its sample %d of %d: ",
                                limit, needed, worker->context.sample + 1, task->iter->size);
    return stk_error_prefix(
        STK_ERROR_LIMIT,
        "max_memory is %" PRId64 ", and a batch needs at least %" PRId64 " bytes: ", limit, needed);
}

stk_status stk_within_budget(stk_worker *worker, stk_task *task,
                             stk_status (*perform)(stk_worker *worker, stk_task *task))
{
    if (!task->iter->account)
        return perform(worker, task);
    stk_payer payer = {task->iter->account, make_room, worker->executor, 0};

    stk_set_payer(&payer);
    const stk_status status = perform(worker, task);
    stk_set_payer(NULL);
    return status != STK_OK && payer.refused ? refuse(worker, task, payer.refused) : status;
}
