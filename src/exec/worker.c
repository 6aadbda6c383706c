#include "base/error.h"
#include "exec/internal.h"
#include "os/clock.h"
#include "os/thread.h"

static stk_sample *local_value(const stk_worker *worker, int value)
{
    const stk_plan *plan = worker->executor->plan;
    const int node = plan->values[value].node;

    return &worker->workspaces[node].outputs[value - plan->nodes[node].first_output];
}

stk_status stk_worker_init(stk_worker *worker)
{
    const stk_plan *plan = worker->executor->plan;

    if (worker->role == STK_IO_THREAD) /* They are many, so a pool each would hold much. */
        stk_context_init_on_pool(&worker->context, &plan->options, worker->executor->pool);
    else
        STK_TRY(stk_context_init(&worker->context, &plan->options));
    STK_TRY(STK_NEW(worker->workspaces, plan->node_count));
    STK_TRY(STK_NEW(worker->order, plan->node_count));
    STK_TRY(STK_NEW(worker->elapsed_ns, plan->node_count));
    STK_TRY(STK_NEW(worker->stats, plan->node_count));
    for (const stk_plan_unit *unit = plan->units; unit < plan->units + plan->unit_count; unit++) {
        const stk_list *nodes = worker->role == STK_IO_THREAD ? &unit->reads : &unit->nodes;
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

static stk_batch *destination(const stk_worker *worker, const stk_iter *iter, int value)
{
    const bool is_made_already =
        worker->is_reloading && !worker->executor->plan->values[value].follows_index;

    return worker->role == STK_IO_THREAD || is_made_already ? NULL : iter->batches[value];
}

/* `unit` is the one that is to run. A pack node's followers have no input 0 yet in that. */
static stk_workspace *wire_inputs(const stk_worker *worker, const stk_iter *iter, int id, int unit)
{
    const stk_plan *plan = worker->executor->plan;
    const stk_plan_node *node = &plan->nodes[id];
    stk_workspace *ws = &worker->workspaces[id];

    for (int i = unit != node->unit; i < node->instance.call->input_count; i++) {
        const int value = node->inputs[i];
        ws->columns[i] = stk_producer(plan, value)->unit == unit
                             ? (stk_column){local_value(worker, value), 0}
                             : stk_iter_column(plan, iter, value);
    }
    if (ws->seed != iter->seed)
        stk_workspace_seed(ws, iter->seed);
    return ws;
}

/* Each reads the description that the one before it leaves in its workspace. */
static void wire_followers(const stk_worker *worker, const stk_iter *iter, int packer)
{
    const stk_plan_node *nodes = worker->executor->plan->nodes;

    for (int id = packer; nodes[id].follower != STK_NONE; id = nodes[id].follower) {
        stk_workspace *ws = &worker->workspaces[id];
        ws->follower = wire_inputs(worker, iter, nodes[id].follower, nodes[packer].unit);
        ws->follower->columns[0] = (stk_column){ws->outputs, 0};
    }
}

static stk_workspace *wire(const stk_worker *worker, const stk_iter *iter, int id)
{
    const stk_plan *plan = worker->executor->plan;
    const stk_plan_node *node = &plan->nodes[id];
    stk_workspace *ws = wire_inputs(worker, iter, id, node->unit);

    for (int i = 0; i < node->instance.call->output_count; i++)
        ws->destinations[i] = destination(worker, iter, node->first_output + i);
    if (node->instance.packs)
        wire_followers(worker, iter, id);
    if (node->instance.chain_place)
        ws->packets = stk_iter_column(plan, iter, node->other_inputs.at[0]);
    return ws;
}

static void prepare(stk_worker *worker, const stk_iter *iter, const stk_list *nodes)
{
    worker->context.iteration = iter->number;
    worker->context.first_ticket = iter->first_ticket;
    worker->context.picks = iter->picks;
    worker->context.replay_records = iter->replay_records;
    for (int i = 0; i < nodes->count; i++)
        worker->order[i] = wire(worker, iter, nodes->at[i]);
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
            STK_TRY(stk_error_in_sample(
                stk_batch_put(ws->destinations[i], ws->context->sample, output, ws->context->pool),
                ws));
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
    const long sleeps = stk_thread_sleep_count();
    const int64_t start = stk_now_ns();
    const stk_status status = stk_run_chain(worker->order + place, 1, NULL);
    const int64_t ns = stk_now_ns() - start;

    worker->elapsed_ns[place] += ns;
    stk_io_note_wait(worker->executor->io, stk_thread_sleep_count() > sleeps ? ns : 0);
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
            STK_TRY(reads && timed && stk_workspace_has_sample(worker->order[begin])
                        ? time_read(worker, begin)
                        : stk_run_chain(worker->order + begin, end - begin,
                                        timed ? worker->elapsed_ns + begin : NULL));
        for (int i = begin; i < end && worker->role == STK_COMPUTE_THREAD; i++) {
            stk_node_stats uncounted = {0};
            STK_TRY(deliver(worker->order[i], worker->is_reloading ? &uncounted : &worker->stats[i],
                            timed));
            expire(worker, nodes->at[i]);
        }
    }
    return STK_OK;
}

static stk_status keep_outputs(const stk_worker *thread, const stk_list *nodes, stk_batch **kept)
{
    const stk_plan_node *all = thread->executor->plan->nodes;
    int count = 0;

    for (int i = 0; i < nodes->count; i++)
        count += all[nodes->at[i]].is_read_ahead ? stk_output_count(thread->order[i]) : 0;
    STK_TRY(stk_batch_create(count, kept));
    for (int i = 0, place = 0; i < nodes->count; i++) {
        const stk_workspace *ws = thread->order[i];
        for (int k = 0; all[nodes->at[i]].is_read_ahead && k < stk_output_count(ws); k++, place++)
            if (ws->outputs[k].present)
                STK_TRY(stk_batch_put(*kept, place, &ws->outputs[k], ws->context->pool));
    }
    return STK_OK;
}

stk_batch *stk_read_sample(stk_worker *thread, stk_iter *iter, int unit, int sample)
{
    const stk_list *nodes = &thread->executor->plan->units[unit].reads;
    stk_batch *kept = NULL;

    stk_begin_charging(thread, iter);
    prepare(thread, iter, nodes);
    thread->context.sample = sample;
    if (take_through(thread, nodes, NULL, true) != STK_OK ||
        keep_outputs(thread, nodes, &kept) != STK_OK) {
        stk_batch_release(kept);
        kept = NULL;
        stk_clear_error();
    }
    for (int i = 0; i < nodes->count; i++)
        for (int k = 0; k < stk_output_count(thread->order[i]); k++)
            stk_sample_clear(&thread->order[i]->outputs[k]);
    stk_context_clear(&thread->context);
    stk_set_payer(NULL);
    return kept;
}

/* A wait for the I/O stage counts as the time of the unit's first reader. */
static stk_batch *take_read(stk_worker *worker, stk_read_job *job, const stk_list *nodes,
                            bool timed)
{
    const int64_t start = timed ? stk_now_ns() : 0;
    stk_batch *read = stk_io_take(worker->executor->io, job, worker->context.sample);
    int reader = 0;

    while (!worker->executor->plan->nodes[nodes->at[reader]].is_read_ahead)
        reader++;
    if (timed)
        worker->elapsed_ns[reader] += stk_now_ns() - start;
    return read;
}

/* Reading the clock would cost tiny samples as much as their work, so only the first is timed. */
static stk_status run_each(stk_worker *worker, const stk_iter *iter, int unit, int begin, int end)
{
    const stk_list *nodes = &worker->executor->plan->units[unit].nodes;
    stk_read_job *job = worker->is_reloading ? NULL : iter->progress[unit].reads;
    stk_thread_context *context = &worker->context;

    for (context->sample = begin; context->sample < end; context->sample++) {
        const bool timed = context->sample == begin && !worker->is_reloading;
        stk_batch *read = job ? take_read(worker, job, nodes, timed) : NULL;
        const stk_status status = take_through(worker, nodes, read, timed);
        for (int i = 0; status != STK_OK && i < nodes->count; i++)
            expire(worker, nodes->at[i]);
        stk_context_clear(context);
        stk_batch_release(read);
        STK_TRY(status);
    }
    return STK_OK;
}

stk_status stk_run_samples(stk_worker *worker, stk_iter *iter, int unit, int begin, int end)
{
    const stk_plan_unit *planned = &worker->executor->plan->units[unit];
    pthread_mutex_t *lock = &worker->executor->unit_states[unit].serial_lock;

    prepare(worker, iter, &planned->nodes);
    if (planned->kind == STK_UNIT_SEGMENT)
        return run_each(worker, iter, unit, begin, end);

    stk_workspace *ws = worker->order[0];
    pthread_mutex_lock(lock);
    if (ws->op->enter)
        ws->op->enter(ws);
    const stk_status status = run_each(worker, iter, unit, begin, end);
    if (ws->op->leave)
        ws->op->leave(ws);
    pthread_mutex_unlock(lock);
    return status;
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

static stk_status run_samples(stk_worker *worker, const stk_task *task, int begin, int end)
{
    return task->iter->substitutions
               ? stk_run_with_substitutes(worker, task->iter, task->unit, begin, end)
               : stk_run_samples(worker, task->iter, task->unit, begin, end);
}

stk_status stk_run_items(stk_worker *worker, const stk_task *task)
{
    const stk_plan *plan = worker->executor->plan;
    const stk_plan_unit *unit = &plan->units[task->unit];

    for (int i = 0; i < unit->nodes.count; i++) {
        worker->stats[i] = (stk_node_stats){0};
        worker->elapsed_ns[i] = 0;
    }
    switch (unit->kind) {
    case STK_UNIT_SEGMENT:
        return run_samples(worker, task, task->begin, task->end);
    case STK_UNIT_SERIAL:
        return run_samples(worker, task, 0, task->iter->size);
    case STK_UNIT_JOIN:
    case STK_UNIT_GPU:
        prepare(worker, task->iter, &unit->nodes);
        return run_whole_batch(worker, task);
    default:
        for (int sample = task->begin; sample < task->end; sample++)
            stk_gather_outputs(plan, task->iter, sample);
        return STK_OK;
    }
}
