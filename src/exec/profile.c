#include "exec/profile.h"

#include "base/compose.h"
#include "base/error.h"
#include "os/clock.h"
#include "os/fork.h"

static void free_profile(const stk_profile *profile)
{
    stk_free(profile->nodes);
    stk_free(profile->spans);
    stk_free(profile);
}

stk_status stk_executor_profile(stk_executor *executor, stk_profile **made)
{
    stk_profile *profile = NULL;

    STK_TRY(STK_NEW(profile, 1));
    if (STK_NEW(profile->nodes, executor->plan->node_count) != STK_OK ||
        STK_NEW(profile->spans, STK_MOST_SPANS) != STK_OK) {
        free_profile(profile);
        return STK_ERROR_MEMORY;
    }
    profile->executor = executor;
    profile->traffic_before = stk_remote_traffic(executor->remote);
    profile->generation = stk_fork_generation();
    pthread_mutex_lock(&executor->lock);
    profile->start = stk_now_ns();
    profile->next = executor->profiles;
    executor->profiles = *made = profile;
    executor->profile_count++;
    pthread_mutex_unlock(&executor->lock);
    return STK_OK;
}

void stk_profile_stop(stk_profile *profile)
{
    stk_executor *executor = profile->executor;

    if (profile->generation != stk_fork_generation())
        return;
    pthread_mutex_lock(&executor->lock);
    for (stk_profile **link = &executor->profiles; *link; link = &(*link)->next) {
        if (*link == profile) {
            *link = profile->next;
            executor->profile_count--;
            profile->total.at = stk_now_ns();
            profile->traffic_after = stk_remote_traffic(executor->remote);
            profile->stopped = true;
            break;
        }
    }
    pthread_mutex_unlock(&executor->lock);
}

void stk_profile_destroy(stk_profile *profile)
{
    if (!profile)
        return;
    stk_profile_stop(profile);
    free_profile(profile);
}

stk_status stk_profile_text(const stk_profile *profile, stk_profile_form form, char **text)
{
    if (!profile->stopped)
        return stk_fail(STK_ERROR_STATE, "the profile is still being recorded");
    switch (form) {
    case STK_PROFILE_REPORT:
        return stk_compose(stk_write_report, profile, text);
    case STK_PROFILE_JSON:
        return stk_compose(stk_write_profile, profile, text);
    case STK_PROFILE_TRACE:
        return stk_compose(stk_write_trace, profile, text);
    default:
        return stk_fail(STK_ERROR_ARGUMENT, "a profile has no form %d", (int)form);
    }
}

static void add_span(stk_profile *profile, stk_timed_span span)
{
    profile->spans[profile->span_count++ % STK_MOST_SPANS] = span;
}

/* Only a task's first sample is timed node by node, so the task's time is shared as that one's. */
static void share_time(stk_profile *profile, const stk_worker *worker, const stk_task *task,
                       int64_t ns)
{
    const stk_list *nodes = &worker->executor->plan->units[task->unit].nodes;
    const int items = STK_MAX(task->iter->progress[task->unit].items, 1);
    int64_t timed_ns = 0;

    for (int i = 0; i < nodes->count; i++)
        timed_ns += worker->elapsed_ns[i] + 1;
    for (int i = 0; i < nodes->count; i++) {
        stk_node_time *time = &profile->nodes[nodes->at[i]];
        time->cpu_ns += (double)ns * (double)(worker->elapsed_ns[i] + 1) / (double)timed_ns;
        time->cpu_batches += (double)(task->end - task->begin) / items;
    }
}

static void add_intervals(stk_profile *profile, const stk_iter *iter, int unit)
{
    const stk_gpu_timer *timer = &iter->gpu_work[unit].timer;
    int64_t longest = 0; /* The interval of a node's own stream spans those of its extra ones. */

    for (const stk_interval *interval = timer->intervals;
         timer->count && interval < timer->intervals + timer->count; interval++) {
        if (interval->begin || interval->end_ns < profile->start)
            return; /* The iteration failed, or this part of it is from before. */
        longest = STK_MAX(longest, interval->end_ns - interval->begin_ns);
        add_span(profile,
                 (stk_timed_span){interval->begin_ns, interval->end_ns - interval->begin_ns,
                                  iter->number, STK_SPAN_GPU, interval->stream, unit, iter->size});
    }
    if (timer->device) {
        stk_node_time *time = &profile->nodes[profile->executor->plan->units[unit].nodes.at[0]];
        time->gpu_ns += (double)longest;
        time->gpu_batches++;
    }
}

void stk_profile_task(const stk_worker *worker, const stk_task *task, int64_t start, int64_t ns)
{
    const stk_plan *plan = worker->executor->plan;
    const stk_unit_kind kind = plan->units[task->unit].kind;
    stk_timed_span span = {start,      ns, task->iter->number, STK_SPAN_WORK, worker->number,
                           task->unit, 0};

    if (task->phase != STK_WORKING)
        span.kind = task->phase == STK_OPENING ? STK_SPAN_OPEN : STK_SPAN_CLOSE;
    else if (kind == STK_UNIT_SEGMENT || kind == STK_UNIT_OUTPUTS)
        span.samples = task->end - task->begin;
    else
        span.samples = task->iter->size;
    for (stk_profile *profile = worker->executor->profiles; profile; profile = profile->next) {
        if (task->phase == STK_WORKING)
            share_time(profile, worker, task, ns);
        if (worker->role == STK_COMPUTE_THREAD)
            add_span(profile, span);
        else if (task->phase == STK_AWAITED && kind == STK_UNIT_OUTPUTS)
            for (int unit = 0; unit < plan->unit_count; unit++)
                add_intervals(profile, task->iter, unit);
    }
}

static int64_t add_consumer_span(stk_profile *profile, stk_span_kind kind, int64_t start,
                                 int64_t end)
{
    start = STK_CLAMP(start, profile->start, end);
    add_span(profile, (stk_timed_span){.start = start, .ns = end - start, .kind = kind});
    return end - start;
}

stk_status stk_consumer_wait(stk_executor *executor, bool (*condition)(const stk_executor *),
                             int timeout_ms)
{
    const int64_t start = stk_now_ns();
    const stk_status status = stk_wait_for(executor, condition, timeout_ms);

    for (stk_profile *profile = executor->profiles; profile; profile = profile->next)
        profile->total.waited_ns += add_consumer_span(profile, STK_SPAN_WAIT, start, stk_now_ns());
    return status;
}

void stk_profile_batch(const stk_executor *executor)
{
    for (stk_profile *profile = executor->profiles; profile; profile = profile->next) {
        profile->total.at = stk_now_ns();
        *(profile->batches++ ? &profile->at_last_batch : &profile->at_first_batch) = profile->total;
    }
}

void stk_executor_note_input(stk_executor *executor, int64_t ns)
{
    if (executor->profile_count == 0 || ns <= 0)
        return;
    pthread_mutex_lock(&executor->lock);
    const int64_t now = stk_now_ns();
    for (stk_profile *profile = executor->profiles; profile; profile = profile->next)
        profile->total.input_ns += add_consumer_span(profile, STK_SPAN_INPUT, now - ns, now);
    pthread_mutex_unlock(&executor->lock);
}
