#include "exec/internal.h"
#include "os/clock.h"

static stk_sample *local_value(const stk_worker *worker, int value)
{
    const stk_plan *plan = worker->executor->plan;
    const int node = plan->values[value].node;

    return &worker->workspaces[node].outputs[value - plan->nodes[node].first_output];
}

stk_status stk_worker_init(stk_worker *worker)
{
    const stk_plan *plan = worker->executor->plan;

    if (worker->role == STK_FETCHES) /* They are many, so a pool each would hold much. */
        stk_context_init_on_pool(&worker->context, &plan->options, worker->executor->pool);
    else
        STK_TRY(stk_context_init(&worker->context, &plan->options));
    STK_TRY(STK_NEW(worker->workspaces, plan->node_count));
    STK_TRY(STK_NEW(worker->order, plan->node_count));
    STK_TRY(STK_NEW(worker->elapsed_ns, plan->node_count));
    STK_TRY(STK_NEW(worker->stats, plan->node_count));
    for (const stk_plan_unit *unit = plan->units; unit < plan->units + plan->unit_count; unit++) {
        const stk_list *nodes = worker->role == STK_FETCHES ? &unit->reads : &unit->nodes;
        for (int i = 0; i < nodes->count; i++)
            STK_TRY(stk_workspace_init(&worker->workspaces[nodes->at[i]],
                                       &plan->nodes[nodes->at[i]].instance, &worker->context));
    }
    return STK_OK;
}

void stk_worker_destroy(stk_worker *worker)
{
    for (int i = 0; worker->workspaces && i < worker->executor->plan->node_count; i++)
        stk_workspace_destroy(&worker->workspaces[i]);
    stk_free(worker->workspaces);
    stk_free(worker->order);
    stk_free(worker->elapsed_ns);
    stk_free(worker->stats);
    stk_context_destroy(&worker->context);
}

static stk_workspace *wire(const stk_worker *worker, const stk_iter *iter, int id)
{
    const stk_plan *plan = worker->executor->plan;
    const stk_plan_node *node = &plan->nodes[id];
    stk_workspace *ws = &worker->workspaces[id];

    for (int i = 0; i < node->instance.call->input_count; i++) {
        const int value = node->inputs[i];
        ws->columns[i] = stk_producer(plan, value)->unit == node->unit
                             ? (stk_column){local_value(worker, value), 0}
                             : stk_iter_column(plan, iter, value);
    }
    for (int i = 0; i < node->instance.call->output_count; i++)
        ws->destinations[i] =
            worker->role == STK_FETCHES ? NULL : iter->batches[node->first_output + i];
    if (ws->seed != iter->seed)
        stk_workspace_seed(ws, iter->seed);
    return ws;
}

static void prepare(stk_worker *worker, const stk_iter *iter, const stk_list *nodes)
{
    worker->context.iteration = iter->number;
    worker->context.first_ticket = iter->first_ticket;
    worker->context.indices = iter->indices;
    worker->context.tickets = iter->tickets;
    worker->context.replay_records = iter->replay_records;
    for (int i = 0; i < nodes->count; i++) {
        worker->order[i] = wire(worker, iter, nodes->at[i]);
        worker->stats[i] = (stk_node_stats){0};
        worker->elapsed_ns[i] = 0;
    }
}

/* Counts what a node made, and puts it where other units will look for it. */
static stk_status deliver(stk_workspace *ws, stk_node_stats *stats, bool timed)
{
    const int count = ws->node->call->output_count;
    bool ran = count == 0;

    for (int i = 0; i < count; i++) {
        const stk_sample *output = &ws->outputs[i];
        if (!output->present)
            continue;
        ran = true;
        stats->bytes += (int64_t)stk_tensor_bytes(&output->tensor);
        if (ws->destinations[i])
            STK_TRY(stk_error_in_node(
                stk_batch_put(ws->destinations[i], ws->context->sample, output, ws->context->pool),
                ws->node, ws->source));
    }
    stats->samples += ran;
    stats->timed_samples += ran && timed;
    return STK_OK;
}

static void expire(const stk_worker *worker, int id)
{
    const stk_list *values = &worker->executor->plan->nodes[id].expiring;

    for (int i = 0; i < values->count; i++)
        stk_sample_clear(local_value(worker, values->at[i]));
}

/* Moves the node's outputs from what was read ahead, where they start at `*next`. They are not
 * there if the sample took another branch. */
static bool take_over(stk_workspace *ws, stk_sample **next)
{
    stk_sample *read = *next;

    *next += ws->node->call->output_count;
    for (int i = 0; read->present && read + i < *next; i++) {
        ws->outputs[i] = read[i];
        ws->source = read->tensor.source;
        read[i].counted = false;
    }
    return read->present;
}

/* Time in which the thread was only preempted is no wait. */
static stk_status time_read(stk_worker *worker, int place)
{
    const long sleeps = stk_count_sleeps();
    const stk_status status = stk_run_chain(worker->order + place, 1, worker->elapsed_ns + place);

    worker->waited_ns = STK_MAX(worker->waited_ns, 0) +
                        (stk_count_sleeps() > sleeps ? worker->elapsed_ns[place] : 0);
    return status;
}

static stk_status take_through(stk_worker *worker, const stk_list *nodes, stk_batch *read,
                               bool timed)
{
    const stk_plan *plan = worker->executor->plan;
    stk_sample *next_read = read ? read->samples : NULL;

    for (int begin = 0, end = 1; begin < nodes->count; begin = end++) {
        while (plan->nodes[nodes->at[end - 1]].leads)
            end++;
        const bool reads = plan->nodes[nodes->at[begin]].is_read_ahead;
        if (!(reads && read && take_over(worker->order[begin], &next_read)))
            STK_TRY(reads && timed ? time_read(worker, begin)
                                   : stk_run_chain(worker->order + begin, end - begin,
                                                   timed ? worker->elapsed_ns + begin : NULL));
        for (int i = begin; i < end && worker->role == STK_COMPUTE_THREAD; i++) {
            STK_TRY(deliver(worker->order[i], &worker->stats[i], timed));
            expire(worker, nodes->at[i]);
        }
    }
    return STK_OK;
}

static stk_status keep_outputs(const stk_worker *fetcher, const stk_list *nodes, stk_batch **kept)
{
    const stk_plan_node *all = fetcher->executor->plan->nodes;
    int count = 0;

    for (int i = 0; i < nodes->count; i++)
        count += all[nodes->at[i]].is_read_ahead ? stk_output_count(fetcher->order[i]) : 0;
    STK_TRY(stk_batch_create(count, kept));
    for (int i = 0, place = 0; i < nodes->count; i++) {
        const stk_workspace *ws = fetcher->order[i];
        for (int k = 0; all[nodes->at[i]].is_read_ahead && k < stk_output_count(ws); k++, place++)
            if (ws->outputs[k].present)
                STK_TRY(stk_batch_put(*kept, place, &ws->outputs[k], ws->context->pool));
    }
    return STK_OK;
}

void stk_read_item(stk_worker *fetcher, const stk_task *task)
{
    const stk_list *nodes = &fetcher->executor->plan->units[task->unit].reads;
    stk_batch *kept = NULL;

    prepare(fetcher, task->iter, nodes);
    fetcher->context.sample = task->begin;
    if (!task->iter->replay_records && take_through(fetcher, nodes, NULL, true) == STK_OK &&
        keep_outputs(fetcher, nodes, &kept) == STK_OK)
        task->iter->progress[task->unit].read[task->begin] = kept;
    else
        stk_batch_release(kept);
    for (int i = 0; i < nodes->count; i++)
        for (int k = 0; k < stk_output_count(fetcher->order[i]); k++)
            stk_sample_clear(&fetcher->order[i]->outputs[k]);
    stk_context_clear(&fetcher->context);
}

/* Reading the clock would cost tiny samples as much as their work, so only the first is timed. */
static stk_status run_samples(stk_worker *worker, const stk_task *task, int begin, int end)
{
    const stk_list *nodes = &worker->executor->plan->units[task->unit].nodes;
    stk_batch *const *read = task->iter->progress[task->unit].read;
    stk_thread_context *context = &worker->context;

    for (context->sample = begin; context->sample < end; context->sample++) {
        const stk_status status = take_through(worker, nodes, read ? read[context->sample] : NULL,
                                               context->sample == begin);
        for (int i = 0; status != STK_OK && i < nodes->count; i++)
            expire(worker, nodes->at[i]);
        stk_context_clear(context);
        STK_TRY(status);
    }
    return STK_OK;
}

static stk_status run_whole_batch(stk_worker *worker, const stk_task *task)
{
    const int64_t start = stk_now_ns();
    stk_node_stats *stats = &worker->stats[0];
    stk_workspace *ws = worker->order[0];
    const stk_status status = ws->launcher ? stk_run_on_gpu(worker, task)
                                           : stk_run_join(ws, task->iter->size, &stats->bytes);

    stk_context_clear(&worker->context);
    if (!ws->launcher)
        stats->samples = ws->member_count;
    stats->timed_samples = stats->samples;
    worker->elapsed_ns[0] = stk_now_ns() - start;
    return status;
}

stk_status stk_run_items(stk_worker *worker, const stk_task *task)
{
    const stk_plan *plan = worker->executor->plan;
    const stk_plan_unit *unit = &plan->units[task->unit];

    prepare(worker, task->iter, &unit->nodes);
    switch (unit->kind) {
    case STK_UNIT_SEGMENT:
        return run_samples(worker, task, task->begin, task->end);
    case STK_UNIT_SERIAL:
        return run_samples(worker, task, 0, task->iter->size);
    case STK_UNIT_JOIN:
    case STK_UNIT_GPU:
        return run_whole_batch(worker, task);
    default:
        for (int sample = task->begin; sample < task->end; sample++)
            stk_gather_outputs(plan, task->iter, sample);
        return STK_OK;
    }
}
