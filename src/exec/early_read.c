/* Reading a sample while its block is at hand, for a batch that comes much later. */
#include "base/error.h"
#include "exec/internal.h"

/* They are copies, since a view would hold on to its whole block. */
static stk_status copy_outputs(const stk_workspace *ws, stk_batch **copies)
{
    STK_TRY(stk_batch_create(stk_output_count(ws), copies));
    for (int i = 0; i < stk_output_count(ws); i++) {
        const stk_sample borrowed = {.present = true, .tensor = ws->outputs[i].tensor};
        STK_TRY(stk_batch_put(*copies, i, &borrowed, ws->context->pool));
    }
    return STK_OK;
}

/* Damage is kept too, since it would cost as much to find it again. */
static stk_kept_sample read_copies(stk_workspace *ws)
{
    stk_kept_sample sample = {0};
    const stk_status status = stk_run_chain(&ws, 1, NULL);

    if (status == STK_ERROR_DATA) {
        sample.error = stk_error_save(status);
    } else if (status == STK_OK && copy_outputs(ws, &sample.outputs) != STK_OK) {
        stk_batch_release(sample.outputs);
        sample.outputs = NULL;
    }
    return sample;
}

void stk_read_early(stk_worker *thread, const stk_instance *reader, int64_t index)
{
    static const stk_sample guard = {.present = true};
    const stk_pick pick = {.index = index, .bucket = -1};
    stk_workspace *ws = &thread->workspaces[reader->number];
    stk_thread_context *context = &thread->context;

    if (!stk_is_awaited(reader->kept, index))
        return;
    if (reader->call->guarded)
        ws->columns[0] = (stk_column){&guard, 0};
    context->picks = &pick;
    context->sample = 0;
    context->replay_records = NULL;
    context->reads_early = true;
    stk_keep_sample(reader->kept, index, read_copies(ws));
    context->reads_early = false;
    context->picks = NULL;
    for (int i = 0; i < stk_output_count(ws); i++)
        stk_sample_clear(&ws->outputs[i]);
    stk_context_clear(context);
}

void stk_executor_keep(stk_executor *executor, const stk_instance *reader, int64_t index)
{
    const stk_plan_node *node = &executor->plan->nodes[reader->number];

    if (node->is_read_ahead && reader->call->input_count == reader->call->guarded &&
        stk_expect_sample(reader->kept, index) == STK_OK)
        stk_io_prefetch(executor->io, reader, index, index);
}
