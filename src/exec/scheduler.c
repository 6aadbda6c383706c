#include "base/error.h"
#include "exec/internal.h"
#include "os/clock.h"
#include "os/thread.h"
#include "plan/options.h"

/* Long enough for the lock not to matter, and short enough for no worker to be left behind. */
enum { TASK_NS = 100000 };

/* Choosing a task. */

static int queue_depth(const stk_plan *plan, const stk_plan_unit *unit)
{
    const stk_options *options = &plan->options;

    if (unit->kind == STK_UNIT_OUTPUTS)
        return stk_plan_depth(plan);
    if (unit->feeds_caller || options->queue_policy == STK_QUEUE_FULLY_BUFFERED ||
        (unit->changes_backend && options->queue_policy == STK_QUEUE_BACKEND_CHANGE))
        return unit->backend == STK_CPU ? options->cpu_queue_depth : options->gpu_queue_depth;
    return 1;
}

static void set_open(stk_executor *executor, const stk_task *task, bool open)
{
    stk_progress *progress = &task->iter->progress[task->unit];

    executor->open_units[stk_lane_of(executor->plan, task->unit)] += open - progress->is_open;
    progress->is_open = open;
}

static bool has_room(const stk_plan *plan, const stk_iter *iter, int unit)
{
    for (int i = queue_depth(plan, &plan->units[unit]); i > 0 && iter; i--)
        iter = iter->older;
    return !iter || (!plan->units[unit].feeds_caller && stk_consumers_finished(plan, iter, unit));
}

/* Whether the samples that the unit will see can no longer be replaced by another unit. */
static bool has_final_samples(const stk_plan *plan, const stk_iter *iter, int unit)
{
    const int earlier = plan->units[unit].waits_for;

    return !iter->substitutions || earlier == STK_NONE ||
           iter->progress[earlier].phase == STK_FINISHED;
}

static bool can_open(const stk_executor *executor, const stk_iter *iter, int unit)
{
    if (executor->plan->units[unit].in_order && iter->older &&
        iter->older->progress[unit].phase != STK_FINISHED)
        return false;
    return has_final_samples(executor->plan, iter, unit) && has_room(executor->plan, iter, unit) &&
           stk_budget_admits(executor, iter, unit);
}

static bool inputs_failed(const stk_executor *executor, const stk_iter *iter, int unit)
{
    const stk_list *producers = &executor->plan->units[unit].producers;
    const int earlier = executor->plan->units[unit].waits_for;

    for (int i = 0; i < producers->count; i++)
        if (iter->progress[producers->at[i]].failed)
            return true;
    if (iter->substitutions && earlier != STK_NONE && iter->progress[earlier].failed)
        return true;
    return iter->abandoned || (iter->failures.first.error && iter->failures.first.unit == STK_NONE);
}

/* Of a unit that is in the role's ready set. */
static bool has_task(const stk_executor *executor, const stk_iter *iter, int unit, stk_role role)
{
    const stk_progress *progress = &iter->progress[unit];

    if (role == STK_GPU_WAIT_THREAD)
        return true;
    if (progress->phase == STK_WAITING)
        return can_open(executor, iter, unit);
    return progress->handed_out < progress->items &&
           progress->running < STK_MAX(progress->max_running, 1);
}

/* The oldest iteration goes first. */
static bool find_task(const stk_executor *executor, stk_role role, stk_task *task)
{
    for (stk_iter *iter = executor->oldest; iter; iter = iter->newer) {
        for (int unit = iter->first_unfinished;
             (unit = stk_next_ready(executor, iter, role, unit)) != STK_NONE; unit++) {
            if (has_task(executor, iter, unit, role)) {
                *task = (stk_task){.iter = iter, .unit = unit};
                return true;
            }
        }
        if (!iter->begun)
            break; /* Whatever holds this one back holds the later ones too. */
    }
    return false;
}

static int task_length(const stk_executor *executor, int unit, int left)
{
    const int64_t ns = executor->unit_states[unit].ns_per_item;
    const int64_t fair = stk_ceil_div(left, executor->plan->options.num_threads);
    const int64_t wanted = ns ? TASK_NS / ns : 1;

    /* Towards the end, tasks shrink so that the workers finish together, but not to nothing. */
    const int64_t length = STK_MAX(STK_MIN(wanted, fair), wanted / 4);
    return (int)STK_CLAMP(length, 1, left);
}

static void claim(stk_executor *executor, stk_task *task)
{
    stk_progress *progress = &task->iter->progress[task->unit];

    if (progress->phase == STK_WAITING) {
        stk_set_phase(executor->plan, task->iter, task->unit, STK_OPENING);
        progress->failed = task->skip = inputs_failed(executor, task->iter, task->unit);
        task->iter->begun = true;
        stk_budget_open_unit(executor, task->iter, task->unit);
        set_open(executor, task, true);
    } else if (progress->phase == STK_IN_FLIGHT) {
        stk_set_phase(executor->plan, task->iter, task->unit, STK_AWAITED);
        task->skip = progress->failed;
    } else {
        task->begin = progress->handed_out;
        progress->handed_out += task_length(executor, task->unit, progress->items - task->begin);
        progress->running++;
        task->end = progress->handed_out;
    }
    task->phase = progress->phase;
}

/* Doing it. */

static stk_status perform(stk_worker *worker, stk_task *task)
{
    switch (task->phase) {
    case STK_OPENING:
        return task->skip ? STK_OK : stk_open_unit(worker->executor, task);
    case STK_WORKING:
        return stk_run_items(worker, task);
    case STK_AWAITED:
        return stk_await_gpu(worker->executor, task);
    default:
        return stk_close_unit(worker->executor, task);
    }
}

/* Gives true if the task goes on with its next sample. */
static bool record_failure(const stk_worker *worker, stk_task *task, stk_failure failure)
{
    stk_progress *progress = &task->iter->progress[task->unit];
    const bool goes_on = stk_is_bad_sample(failure.error) && task->iter->substitutions &&
                         task->phase == STK_WORKING &&
                         worker->executor->plan->units[task->unit].kind == STK_UNIT_SEGMENT;

    if (worker->payer.refused && stk_budget_narrow(worker->executor, task)) {
        stk_error_free(failure.error);
        return false;
    }
    stk_keep_failure(&task->iter->failures, failure);
    if (!goes_on) {
        progress->failed = true;
        return false;
    }
    progress->will_fail = true;
    progress->done += failure.item + 1 - task->begin;
    task->begin = failure.item + 1;
    return task->begin < task->end;
}

static void record_work(stk_worker *worker, const stk_task *task, int64_t ns)
{
    stk_executor *executor = worker->executor;
    const stk_list *nodes = &executor->plan->units[task->unit].nodes;
    int64_t *average = &executor->unit_states[task->unit].ns_per_item;

    ns = STK_MAX(ns / (task->end - task->begin), 1);
    *average = *average ? (*average + ns) / 2 : ns;
    for (int i = 0; i < nodes->count; i++) {
        stk_node_stats *total = &executor->stats[nodes->at[i]];
        total->samples += worker->stats[i].samples;
        total->bytes += worker->stats[i].bytes;
        total->timed_samples += worker->stats[i].timed_samples;
        total->timed_ns += worker->elapsed_ns[i];
    }
}

/* Reads need not wait for their unit to open, unless memory is rationed. */
void stk_offer_reads(stk_executor *executor, stk_iter *iter, int unit)
{
    const stk_progress *progress = &iter->progress[unit];
    const stk_list *producers = &executor->plan->units[unit].producers;

    if (!progress->reads || iter->replay_records || !has_final_samples(executor->plan, iter, unit))
        return;
    for (int i = 0; i < producers->count; i++)
        if (iter->progress[producers->at[i]].phase != STK_FINISHED)
            return;
    if (stk_has_stale_samples(executor->plan, iter, unit))
        return; /* A worker will rewrite what the reads would take as input. */
    if (!inputs_failed(executor, iter, unit) && (!iter->account || progress->max_running > 0))
        stk_io_submit(executor->io, progress->reads);
}

static void finish_unit(stk_executor *executor, stk_iter *iter, int unit)
{
    const stk_list *consumers = &executor->plan->units[unit].consumers;

    stk_set_phase(executor->plan, iter, unit, STK_FINISHED);
    stk_budget_close_unit(executor, iter, unit);
    for (int i = 0; i < consumers->count; i++)
        stk_offer_reads(executor, iter, consumers->at[i]);
    if (iter->first_unfinished == executor->plan->unit_count) {
        stk_budget_learn(executor, iter);
        pthread_cond_broadcast(&executor->changed);
    }
}

static bool become(const stk_plan *plan, stk_task *task, stk_phase phase)
{
    task->phase = phase;
    stk_set_phase(plan, task->iter, task->unit, phase);
    return true;
}

/* Once a unit's items are done. Gives true if the task has become its next step. */
static bool end_work(stk_executor *executor, stk_task *task)
{
    stk_progress *progress = &task->iter->progress[task->unit];

    if (executor->plan->units[task->unit].awaits_gpu && task->phase != STK_AWAITED) {
        stk_set_phase(executor->plan, task->iter, task->unit, STK_IN_FLIGHT);
        set_open(executor, task, false);
        pthread_cond_signal(&executor->gpu_work);
        return false;
    }
    task->skip = progress->failed |= progress->will_fail;
    if (!progress->starts_over || progress->failed)
        return become(executor->plan, task, STK_CLOSING);
    progress->starts_over = false;
    task->starts_over = true;
    progress->handed_out = progress->done = 0;
    return become(executor->plan, task, STK_OPENING);
}

/* Notes that a task is done. Gives true if it has become the unit's next step. */
static bool advance(stk_executor *executor, stk_task *task)
{
    stk_progress *progress = &task->iter->progress[task->unit];

    if (task->phase == STK_CLOSING) {
        set_open(executor, task, false);
        finish_unit(executor, task->iter, task->unit);
        return false;
    }
    if (task->phase == STK_OPENING) {
        stk_set_phase(executor->plan, task->iter, task->unit, STK_WORKING);
        progress->items = progress->failed ? 0 : task->end;
        if (progress->items > 0)
            stk_offer_reads(executor, task->iter, task->unit);
    } else if (task->phase == STK_WORKING) {
        progress->done += task->end - task->begin;
        progress->running--;
    }
    progress->failed |= task->iter->abandoned;
    /* Earlier items are all under way, and later ones cannot matter. */
    if (progress->failed || progress->starts_over)
        progress->items = progress->handed_out;
    return progress->done == progress->items && progress->running == 0 && end_work(executor, task);
}

/* Called and left with the main lock held. */
static void carry_out(stk_worker *worker, stk_task *task)
{
    stk_executor *executor = worker->executor;

    for (bool goes_on = true; goes_on;) {
        pthread_mutex_unlock(&executor->lock);
        const int64_t start = stk_now_ns();
        stk_begin_charging(worker, task->iter);
        const stk_status status = stk_end_charging(worker, task, perform(worker, task));
        const int64_t ns = stk_now_ns() - start;
        const stk_failure failure = stk_save_failure(status, task->unit, worker->context.sample);
        pthread_mutex_lock(&executor->lock);
        if (task->phase == STK_WORKING)
            record_work(worker, task, ns);
        stk_profile_task(worker, task, start, ns);
        goes_on =
            (failure.error && record_failure(worker, task, failure)) || advance(executor, task);
    }
}

/* Threads wake each other one by one, so none is woken in vain. */
static void wake_worker(stk_executor *executor)
{
    stk_task task;

    if (executor->busy_workers < executor->worker_count &&
        find_task(executor, STK_COMPUTE_THREAD, &task))
        pthread_cond_signal(&executor->work);
}

static bool take_a_task(stk_worker *worker)
{
    stk_executor *executor = worker->executor;
    stk_task task;

    if (!find_task(executor, worker->role, &task))
        return false;
    claim(executor, &task);
    executor->busy_workers++;
    wake_worker(executor);
    carry_out(worker, &task);
    executor->busy_workers--;
    return true;
}

void *stk_work(void *argument)
{
    stk_worker *worker = argument;
    stk_executor *executor = worker->executor;
    const bool computes = worker->role == STK_COMPUTE_THREAD;

    stk_thread_set_name("stoker");
    stk_configure_thread(executor->plan, computes ? worker->number : -1);
    pthread_mutex_lock(&executor->lock);
    while (executor->state < STK_STOPPING) {
        if (take_a_task(worker))
            continue;
        if (!computes)
            wake_worker(executor);
        if (executor->busy_workers == 0 && executor->settling > 0)
            pthread_cond_broadcast(&executor->changed);
        pthread_cond_wait(computes ? &executor->work : &executor->gpu_work, &executor->lock);
    }
    pthread_cond_broadcast(&executor->changed);
    pthread_mutex_unlock(&executor->lock);
    return NULL;
}

bool stk_is_idle(const stk_executor *executor)
{
    stk_task task;

    if (executor->state < STK_STOPPING && (find_task(executor, STK_COMPUTE_THREAD, &task) ||
                                           find_task(executor, STK_GPU_WAIT_THREAD, &task)))
        return false;
    return executor->busy_workers == 0;
}
