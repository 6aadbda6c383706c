#include "base/error.h"
#include "exec/internal.h"

#include <stdlib.h>
#include <string.h>

static int stream_of(const stk_plan *plan, const stk_plan_node *input)
{
    const int twin = plan->values[input->first_output].twin;
    const bool on_gpu = input->instance.call->common->device != STK_CPU && twin != STK_NONE;

    return on_gpu ? stk_producer(plan, twin)->stream : STK_NONE;
}

static const char *name_of(const void *entry)
{
    return (*(stk_input_queue *const *)entry)->node->instance.name;
}

static int compare_name(const void *name, const void *entry)
{
    return strcmp(name, name_of(entry));
}

static int compare_entries(const void *one, const void *other)
{
    return compare_name(name_of(one), other);
}

static stk_status sort_by_name(stk_executor *executor)
{
    stk_input_queue **sorted = stk_calloc((size_t)executor->input_count, sizeof(stk_input_queue *));

    if (!sorted)
        return STK_ERROR_MEMORY;
    for (int i = 0; i < executor->input_count; i++)
        sorted[i] = &executor->inputs[i];
    qsort(sorted, (size_t)executor->input_count, sizeof(stk_input_queue *), compare_entries);
    executor->inputs_by_name = sorted;
    return STK_OK;
}

stk_input_queue *stk_find_input_queue(const stk_executor *executor, const char *name)
{
    stk_input_queue **found = bsearch(name, executor->inputs_by_name, (size_t)executor->input_count,
                                      sizeof(stk_input_queue *), compare_name);
    return found ? *found : NULL;
}

stk_status stk_input_queues_init(stk_executor *executor)
{
    const stk_plan *plan = executor->plan;
    size_t capacity = 0;

    for (int i = 0; i < plan->node_count; i++) {
        const stk_plan_node *node = &plan->nodes[i];
        if (!node->live || !stk_node_has(node, STK_OP_FED))
            continue;
        STK_TRY(STK_RESERVE(executor->inputs, capacity, executor->input_count + 1));
        executor->inputs[executor->input_count++] =
            (stk_input_queue){.node = node,
                              .stream = stream_of(plan, node),
                              .blocking = stk_call_flag(node->instance.call, "blocking"),
                              .repeat_last = stk_call_flag(node->instance.call, "repeat_last"),
                              .expected = plan->values[node->first_output].known.tensor};
    }
    return sort_by_name(executor);
}

static stk_iter *take_spare_iter(stk_executor *executor)
{
    stk_iter *iter = executor->spare_iters;

    executor->spare_iters = iter->newer;
    iter->newer = NULL;
    return iter;
}

static void drop_spare_iters(stk_executor *executor)
{
    while (executor->spare_iters)
        stk_iter_destroy(executor, take_spare_iter(executor));
}

void stk_input_queues_clear(stk_executor *executor)
{
    drop_spare_iters(executor);
    for (int i = 0; i < executor->input_count; i++) {
        stk_input_queue *input = &executor->inputs[i];
        while (input->queued)
            stk_batch_release(input->queue[--input->queued]);
        stk_batch_release(input->last);
        stk_free(input->queue);
    }
}

static bool can_supply(const stk_input_queue *input, int64_t iterations)
{
    return (int64_t)input->queued >= iterations ||
           (input->repeat_last && (input->queued || input->last));
}

static stk_batch *take_batch(stk_input_queue *input)
{
    if (!input->queued)
        return stk_batch_retain(input->last);
    stk_batch *batch = input->queue[0];
    memmove(input->queue, input->queue + 1, --input->queued * sizeof(stk_batch *));
    if (input->repeat_last) {
        stk_batch_release(input->last);
        input->last = stk_batch_retain(batch);
    }
    return batch;
}

static void take_inputs(stk_executor *executor, stk_iter *iter)
{
    iter->size = executor->plan->options.batch_size;
    for (int i = 0; i < executor->input_count; i++) {
        const stk_plan_node *node = executor->inputs[i].node;
        const stk_batch *batch = iter->batches[node->first_output] =
            take_batch(&executor->inputs[i]);
        if (i == 0)
            iter->size = batch->count;
        if (batch->count == iter->size || iter->failures.first.error)
            continue;
        stk_fail(STK_ERROR_DATA, "got a batch of %d samples, but '%s' got one of %d", batch->count,
                 executor->inputs[0].node->instance.name, iter->size);
        iter->failures.first =
            stk_save_failure(stk_error_in_node(STK_ERROR_DATA, &node->instance), STK_NONE, 0);
    }
}

static bool has_inputs(stk_executor *executor)
{
    for (int i = 0; i < executor->input_count; i++) {
        if (!can_supply(&executor->inputs[i], 1)) {
            executor->starved = &executor->inputs[i].node->instance;
            return false;
        }
    }
    return true;
}

void stk_admit(stk_executor *executor, int64_t iterations)
{
    while (executor->admitted < iterations && has_inputs(executor)) {
        stk_iter *iter = take_spare_iter(executor);
        take_inputs(executor, iter);
        iter->seed = executor->next.seed;
        iter->number = executor->next.iterations++;
        iter->first_ticket = (uint64_t)executor->next.tickets;
        executor->next.tickets += iter->size;
        executor->admitted++;
        stk_queue_iter(executor, iter);
    }
}

static stk_status admit_when_fed(stk_executor *executor, int64_t iterations)
{
    stk_iter *iter = NULL;

    STK_TRY(stk_iter_create(executor, &iter));
    iter->newer = executor->spare_iters;
    executor->spare_iters = iter;
    stk_admit(executor, iterations);
    return STK_OK;
}

static stk_status assign(const stk_plan *plan, stk_iter *iter, const stk_assignment *samples)
{
    iter->size = samples->count;
    iter->seed = samples->seed;
    iter->order_seed = samples->order_seed;
    iter->sources = stk_sources_retain(samples->sources);
    STK_TRY(STK_NEW(iter->picks, iter->size));
    memcpy(iter->picks, samples->picks, (size_t)iter->size * sizeof *iter->picks);
    if (samples->replaces)
        STK_TRY(STK_NEW(iter->substitutions, iter->size));
    return samples->is_replay ? STK_NEW(iter->replay_records, plan->node_count) : STK_OK;
}

static stk_status admit_assigned(stk_executor *executor, const stk_assignment *samples)
{
    stk_iter *iter = NULL;

    STK_TRY(stk_iter_create(executor, &iter));
    if (assign(executor->plan, iter, samples) != STK_OK) {
        stk_iter_destroy(executor, iter);
        return STK_ERROR_MEMORY;
    }
    iter->number = executor->admitted++;
    stk_queue_iter(executor, iter);
    return STK_OK;
}

static stk_status request(stk_executor *executor, const stk_assignment *samples)
{
    const int64_t count = executor->requested + 1;

    STK_TRY(stk_start_workers(executor));
    for (int i = 0; i < executor->input_count; i++) {
        const stk_input_queue *input = &executor->inputs[i];
        if (!input->blocking && !can_supply(input, count - executor->admitted))
            return stk_error_in_node(stk_fail(STK_ERROR_INDEX,
                                              "no batch was fed for this iteration; an "
                                              "input needs one for each that is prefetched"),
                                     &input->node->instance);
    }
    STK_TRY(samples ? admit_assigned(executor, samples) : admit_when_fed(executor, count));
    pthread_mutex_lock(&executor->lock);
    executor->requested = count;
    pthread_mutex_unlock(&executor->lock);
    return STK_OK;
}

stk_status stk_executor_schedule(stk_executor *executor, const stk_assignment *or_null)
{
    pthread_mutex_lock(&executor->admission_lock);
    const stk_status status = request(executor, or_null);
    pthread_mutex_unlock(&executor->admission_lock);
    return status;
}

static stk_status fill(stk_executor *executor)
{
    STK_TRY(stk_check_alive(executor));
    for (int64_t n = stk_executor_pending(executor); n < stk_plan_depth(executor->plan); n++)
        STK_TRY(request(executor, NULL));
    return STK_OK;
}

stk_status stk_executor_fill(stk_executor *executor)
{
    pthread_mutex_lock(&executor->admission_lock);
    const stk_status status = fill(executor);
    pthread_mutex_unlock(&executor->admission_lock);
    return status;
}

static void abandon(const stk_executor *executor, stk_iter *iter)
{
    iter->abandoned = true;
    for (int unit = 0; unit < executor->plan->unit_count; unit++)
        if (iter->progress[unit].reads)
            stk_io_cancel(executor->io, iter->progress[unit].reads);
}

void stk_executor_abandon(stk_executor *executor)
{
    pthread_mutex_lock(&executor->admission_lock);
    pthread_mutex_lock(&executor->lock);
    for (stk_iter *iter = executor->oldest; iter; iter = iter->newer)
        abandon(executor, iter);
    executor->fetched = executor->admitted = executor->requested;
    executor->next = executor->consumed;
    pthread_mutex_unlock(&executor->lock);
    drop_spare_iters(executor);
    pthread_mutex_unlock(&executor->admission_lock);
}

stk_status stk_executor_restore(stk_executor *executor, stk_counters counters)
{
    pthread_mutex_lock(&executor->admission_lock);
    pthread_mutex_lock(&executor->lock);
    const bool fresh = executor->requested == 0;
    if (fresh)
        executor->next = executor->consumed = counters;
    pthread_mutex_unlock(&executor->lock);
    pthread_mutex_unlock(&executor->admission_lock);
    return fresh ? STK_OK : stk_fail(STK_ERROR_STATE, "the pipeline has already run");
}
