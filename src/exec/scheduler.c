#include "exec/internal.h"
#include "os/clock.h"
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

static bool can_open(const stk_executor *executor, const stk_iter *iter, int unit)
{
    if (executor->plan->units[unit].in_order && iter->older &&
        iter->older->progress[unit].phase != STK_FINISHED)
        return false;
    return has_room(executor->plan, iter, unit) && stk_budget_admits(executor, iter);
}

static bool inputs_failed(const stk_executor *executor, const stk_iter *iter, int unit)
{
    const stk_list *producers = &executor->plan->units[unit].producers;

    for (int i = 0; i < producers->count; i++)
        if (iter->progress[producers->at[i]].failed)
            return true;
    return iter->abandoned ||
           (iter->failures.first.status != STK_OK && iter->failures.first.unit == STK_NONE);
}

/* Reads need not wait for their unit to open, unless memory is rationed. Once it has opened,
 * workers may be waiting for them, whatever has become of the iteration. */
static bool can_read(const stk_executor *executor, const stk_iter *iter, int unit)
{
    return stk_has_read(executor, iter, unit) &&
           (iter->progress[unit].phase != STK_WAITING ||
            (!iter->account && !inputs_failed(executor, iter, unit)));
}

/* Of a unit that is on the role's ready_set. */
static bool has_task(const stk_executor *executor, const stk_iter *iter, int unit, stk_role role)
{
    if (role != STK_COMPUTE_THREAD)
        return role == STK_GPU_WAIT_THREAD || can_read(executor, iter, unit);
    if (iter->progress[unit].phase == STK_WAITING)
        return can_open(executor, iter, unit);
    return stk_items_to_hand_out(executor, iter, unit, 1) > 0;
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
        if (!iter->begun && role != STK_FETCHES)
            break; /* Whatever holds this one back holds the later ones too. */
    }
    return false;
}

static int task_length(const stk_executor *executor, int unit, int left)
{
    const int64_t ns = executor->ns_per_item[unit];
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
        set_open(executor, task, true);
    } else if (progress->phase == STK_IN_FLIGHT) {
        stk_set_phase(executor->plan, task->iter, task->unit, STK_AWAITED);
        task->skip = progress->failed;
    } else {
        task->begin = progress->handed_out;
        const int wanted = task_length(executor, task->unit, progress->items - task->begin);
        progress->handed_out += stk_items_to_hand_out(executor, task->iter, task->unit, wanted);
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
    case STK_READING:
        stk_read_item(worker, task);
        return STK_OK;
    case STK_AWAITED:
        return stk_await_gpu(worker->executor, task);
    default:
        return stk_close_unit(worker->executor, task);
    }
}

/* Gives true if the task goes on with its next sample. */
static bool record_failure(const stk_plan *plan, stk_task *task, stk_failure failure)
{
    stk_progress *progress = &task->iter->progress[task->unit];

    stk_keep_failure(&task->iter->failures, failure);
    if (!failure.loading || !task->iter->finds_bad_samples || task->phase != STK_WORKING ||
        plan->units[task->unit].kind != STK_UNIT_SEGMENT) {
        progress->failed = true;
        return false;
    }
    progress->spoiled = true;
    progress->done += failure.item + 1 - task->begin;
    task->begin = failure.item + 1;
    return task->begin < task->end;
}

static void record_work(stk_worker *worker, const stk_task *task, int64_t ns)
{
    stk_executor *executor = worker->executor;
    const stk_list *nodes = &executor->plan->units[task->unit].nodes;
    int64_t *average = &executor->ns_per_item[task->unit];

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

static void finish_unit(stk_executor *executor, stk_iter *iter, int unit)
{
    stk_set_phase(executor->plan, iter, unit, STK_FINISHED);
    if (iter->first_unfinished == executor->plan->unit_count) {
        stk_budget_learn(executor, iter);
        pthread_cond_broadcast(&executor->changed);
    }
}

/* Notes that a task is done. Gives true if it has become the task of closing the unit. */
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
    } else if (task->phase == STK_WORKING) {
        progress->done += task->end - task->begin;
    } else if (task->phase == STK_READING) {
        progress->is_read[task->begin] = true;
        progress->reading--;
        if (progress->phase != STK_WORKING)
            return false;
    }
    progress->failed |= task->iter->abandoned;
    if (progress->failed) /* Earlier items are all under way, and later ones cannot matter. */
        progress->items = progress->handed_out;
    if (progress->done < progress->items || progress->reading > 0)
        return false;
    if (executor->plan->units[task->unit].awaits_gpu && task->phase != STK_AWAITED) {
        stk_set_phase(executor->plan, task->iter, task->unit, STK_IN_FLIGHT);
        set_open(executor, task, false);
        pthread_cond_signal(&executor->flight);
        return false;
    }
    task->phase = STK_CLOSING;
    stk_set_phase(executor->plan, task->iter, task->unit, STK_CLOSING);
    task->skip = progress->failed |= progress->spoiled;
    return true;
}

/* Called and left with the main lock held. */
static void carry_out(stk_worker *worker, stk_task *task)
{
    stk_executor *executor = worker->executor;

    for (bool goes_on = true; goes_on;) {
        pthread_mutex_unlock(&executor->lock);
        worker->waited_ns = -1;
        const int64_t start = stk_now_ns();
        const stk_status status = stk_within_budget(worker, task, perform);
        const int64_t ns = stk_now_ns() - start;
        const stk_failure failure = stk_take_failure(&worker->context, task, status);
        pthread_mutex_lock(&executor->lock);
        if (task->phase == STK_WORKING)
            record_work(worker, task, ns);
        stk_note_wait(worker);
        stk_profile_task(worker, task, start, ns);
        if (status == STK_OK)
            stk_free(failure.source); /* of a read that is to be tried again */
        goes_on = (status != STK_OK && record_failure(executor->plan, task, failure)) ||
                  advance(executor, task);
    }
}

/* Threads wake each other one by one, so none is woken in vain. */
static void wake_others(stk_executor *executor)
{
    stk_task task;

    if (executor->read_ahead.is_on && executor->state < STK_STOPPING &&
        find_task(executor, STK_FETCHES, &task))
        stk_wake_fetcher(executor);
    if (executor->busy_workers < executor->worker_count &&
        find_task(executor, STK_COMPUTE_THREAD, &task))
        pthread_cond_signal(&executor->work);
}

static bool take_a_task(stk_worker *worker)
{
    stk_executor *executor = worker->executor;
    int *busy = worker->role == STK_FETCHES ? &executor->read_ahead.busy : &executor->busy_workers;
    stk_task task;

    if (!find_task(executor, worker->role, &task))
        return false;
    if (worker->role == STK_FETCHES)
        stk_claim_read(&task);
    else
        claim(executor, &task);
    ++*busy;
    wake_others(executor);
    carry_out(worker, &task);
    --*busy;
    return true;
}

void *stk_work(void *argument)
{
    stk_worker *worker = argument;
    stk_executor *executor = worker->executor;
    pthread_cond_t *const alarms[] = {[STK_COMPUTE_THREAD] = &executor->work,
                                      [STK_GPU_WAIT_THREAD] = &executor->flight,
                                      [STK_FETCHES] = &executor->reads};

    pthread_setname_np(pthread_self(), worker->role == STK_FETCHES ? "stoker reading" : "stoker");
    stk_configure_thread(executor->plan, worker->role == STK_COMPUTE_THREAD ? worker->number : -1);
    pthread_mutex_lock(&executor->lock);
    while (executor->state < STK_STOPPING) {
        if (take_a_task(worker))
            continue;
        wake_others(executor);
        if (worker->role == STK_COMPUTE_THREAD && take_a_task(worker))
            continue; /* No fetcher could be started. */
        if (executor->busy_workers == 0 && executor->settling > 0)
            pthread_cond_broadcast(&executor->changed);
        pthread_cond_wait(alarms[worker->role], &executor->lock);
    }
    pthread_cond_broadcast(&executor->changed);
    pthread_mutex_unlock(&executor->lock);
    return NULL;
}

bool stk_is_idle(const stk_executor *executor)
{
    stk_task task;

    for (stk_role role = STK_COMPUTE_THREAD; role <= STK_FETCHES; role++)
        if (executor->state < STK_STOPPING && find_task(executor, role, &task))
            return false;
    return executor->busy_workers == 0 && executor->read_ahead.busy == 0;
}
