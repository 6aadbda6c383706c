#include "base/error.h"
#include "exec/internal.h"
#include "os/clock.h"
#include "os/thread.h"

#include <errno.h>

/* The only place where `state` changes. It goes forwards, and may skip only running. */
static bool move_to(stk_executor *executor, stk_run_state next)
{
    const stk_run_state now = executor->state;

    if (next != now + 1 && !(now == STK_BUILT && next == STK_STOPPING))
        return false;
    pthread_mutex_lock(&executor->lock);
    executor->state = next;
    pthread_cond_broadcast(&executor->work);
    pthread_cond_broadcast(&executor->gpu_work);
    pthread_cond_broadcast(&executor->changed);
    pthread_mutex_unlock(&executor->lock);
    return true;
}

stk_status stk_check_alive(const stk_executor *executor)
{
    return executor->state < STK_STOPPING ? STK_OK
                                          : stk_fail(STK_ERROR_STATE, "the pipeline was stopped");
}

static void init_locks(stk_executor *executor)
{
    pthread_mutex_init(&executor->admission_lock, NULL);
    pthread_mutex_init(&executor->lock, NULL);
    pthread_mutex_init(&executor->forecast_lock, NULL);
    stk_cond_init(&executor->work);
    stk_cond_init(&executor->gpu_work);
    stk_cond_init(&executor->changed);
}

static stk_status create_workers(stk_executor *executor)
{
    const int count = executor->plan->options.num_threads;

    STK_TRY(STK_NEW(executor->workers, count + 1));
    executor->worker_count = count + (executor->device != NULL);
    for (int i = 0; i <= count; i++)
        executor->workers[i] =
            (stk_worker){.executor = executor,
                         .number = i,
                         .role = i < count ? STK_COMPUTE_THREAD : STK_GPU_WAIT_THREAD};
    for (int i = 0; i < count; i++)
        STK_TRY(stk_worker_init(&executor->workers[i]));
    return stk_io_stage_create(executor, &executor->io);
}

static stk_status build(stk_executor *executor, stk_plan *plan, bool will_run)
{
    stk_stall_watch_init(&executor->stall, executor->plan->options.stall_seconds);
    STK_TRY(stk_pool_create(&executor->pool));
    STK_TRY(STK_NEW(executor->unit_states, plan->unit_count));
    for (int i = 0; i < plan->unit_count; i++)
        executor->unit_states[i] =
            (stk_unit_state){PTHREAD_MUTEX_INITIALIZER, .max_running = plan->options.num_threads};
    STK_TRY(STK_NEW(executor->stats, plan->node_count));
    STK_TRY(STK_NEW(executor->forecasts, plan->value_count));
    for (int i = 0; i < plan->value_count; i++)
        executor->forecasts[i] = plan->values[i].known.tensor;
    STK_TRY(stk_input_queues_init(executor));
    STK_TRY(STK_NEW(executor->heap_forecasts, plan->value_count));
    if (will_run && plan->stream_count > 0)
        STK_TRY(stk_open_gpu(executor, plan));
    if (will_run)
        STK_TRY(create_workers(executor));
    move_to(executor, STK_BUILT);
    if (!will_run)
        return stk_executor_stop(executor, STK_FOREVER);
    return stk_begin_trace_file(executor);
}

stk_status stk_executor_create(stk_plan *plan, bool will_run, stk_executor **made)
{
    stk_executor *executor = NULL;

    STK_TRY(STK_NEW(executor, 1));
    executor->plan = plan;
    executor->backoff = &plan->storage.backoff;
    executor->remote = &plan->storage.remote;
    executor->next.seed = executor->consumed.seed = plan->options.seed;
    init_locks(executor);
    const stk_status status = build(executor, plan, will_run);
    if (status != STK_OK) {
        stk_executor_destroy(executor);
        return status;
    }
    *made = executor;
    return STK_OK;
}

stk_status stk_start_workers(stk_executor *executor)
{
    const int count = executor->worker_count;

    STK_TRY(stk_check_alive(executor));
    for (; executor->started_threads < count; executor->started_threads++) {
        stk_worker *worker = &executor->workers[executor->started_threads];
        const int error = stk_thread_start(&worker->thread, stk_work, worker);
        if (error) {
            errno = error;
            return stk_fail_errno("cannot start thread %d of %d", executor->started_threads + 1,
                                  count);
        }
    }
    move_to(executor, STK_RUNNING);
    return STK_OK;
}

static void drop_iterations(stk_executor *executor)
{
    pthread_mutex_lock(&executor->lock);
    stk_iter *iter = executor->oldest;
    executor->oldest = executor->newest = NULL;
    pthread_mutex_unlock(&executor->lock);
    while (iter) {
        stk_iter *newer = iter->newer;
        stk_iter_destroy(executor, iter);
        iter = newer;
    }
}

static bool no_worker_is_busy(const stk_executor *executor)
{
    return executor->busy_workers == 0;
}

static void begin_stopping(stk_executor *executor)
{
    stk_backoff_cancel(executor->backoff);
    if (executor->io)
        stk_io_stage_stop(executor->io);
    stk_end_trace_file(executor); /* now, since a worker may never come back */
}

stk_status stk_executor_stop(stk_executor *executor, int timeout_ms)
{
    const int64_t deadline = stk_deadline_in(timeout_ms);

    pthread_mutex_lock(&executor->admission_lock);
    if (move_to(executor, STK_STOPPING))
        begin_stopping(executor);
    pthread_mutex_unlock(&executor->admission_lock);

    pthread_mutex_lock(&executor->lock);
    const stk_status status = stk_wait_for(executor, no_worker_is_busy, timeout_ms);
    pthread_mutex_unlock(&executor->lock);
    STK_TRY(status);
    STK_TRY(stk_await_io(executor, deadline, timeout_ms));

    pthread_mutex_lock(&executor->admission_lock);
    if (move_to(executor, STK_STOPPED)) {
        for (int i = 0; i < executor->started_threads; i++)
            pthread_join(executor->workers[i].thread, NULL);
        if (executor->io)
            stk_io_stage_join(executor->io);
        stk_keep_error(true);
        if (executor->device)
            stk_device_synchronize(executor->device);
        stk_keep_error(false);
        drop_iterations(executor);
        stk_input_queues_clear(executor);
    }
    pthread_mutex_unlock(&executor->admission_lock);
    return STK_OK;
}

void stk_executor_destroy(stk_executor *executor)
{
    if (!executor)
        return;
    stk_executor_stop(executor, STK_FOREVER);
    for (int i = 0; i < executor->worker_count; i++)
        stk_worker_destroy(&executor->workers[i]);
    stk_io_stage_destroy(executor->io);
    stk_pool_destroy(executor->pool);
    stk_close_gpu(executor);
    stk_free(executor->heap_forecasts);
    stk_free(executor->workers);
    stk_free(executor->inputs);
    stk_free(executor->inputs_by_name);
    stk_free(executor->unit_states);
    stk_free(executor->stats);
    stk_free(executor->forecasts);
    pthread_cond_destroy(&executor->work);
    pthread_cond_destroy(&executor->gpu_work);
    pthread_cond_destroy(&executor->changed);
    pthread_mutex_destroy(&executor->admission_lock);
    pthread_mutex_destroy(&executor->lock);
    pthread_mutex_destroy(&executor->forecast_lock);
    stk_free(executor);
}
