/* Running an operator that needs the whole batch. */
#include "base/error.h"
#include "workspace/launcher.h"

#include <string.h>

int stk_sample_count(const stk_workspace *ws)
{
    return ws->member_count;
}

static stk_status point_at(stk_workspace *ws, int member, int first_with_data)
{
    ws->context->sample = ws->members[member];
    ws->outputs = stk_member_output(ws, member, 0);
    return stk_workspace_enter(ws, first_with_data);
}

stk_status stk_select_sample(stk_workspace *ws, int sample)
{
    if (sample < 0 || sample >= ws->member_count)
        return stk_fail(STK_ERROR_INDEX, "there is no sample %d in a batch of %d", sample,
                        ws->member_count);
    if (ws->launcher)
        ws->launcher->stage = ws->launcher->stream = 0;
    STK_TRY(point_at(ws, sample, 0));
    stk_barrier(ws); /* after the copies that made its inputs dense */
    return STK_OK;
}

const stk_tensor *stk_sample_input(const stk_workspace *ws, int index, int sample)
{
    return &stk_column_sample(ws->columns[index], ws->members[sample])->tensor;
}

static stk_status find_members(stk_workspace *ws, int count)
{
    const size_t output_bytes = (size_t)count * (size_t)stk_output_count(ws) * sizeof(stk_sample);
    int *members = stk_scratch(ws, (size_t)count * sizeof *members);

    ws->members = members;
    ws->member_count = 0;
    if (!members || !(ws->member_outputs = stk_scratch(ws, output_bytes)))
        return STK_ERROR_MEMORY;
    memset(ws->member_outputs, 0, output_bytes);
    for (int sample = 0; sample < count; sample++) {
        ws->context->sample = sample;
        if (stk_workspace_has_sample(ws))
            members[ws->member_count++] = sample;
    }
    return STK_OK;
}

static stk_status deliver(stk_workspace *ws, int member, int64_t *bytes)
{
    STK_TRY(point_at(ws, member, stk_input_count(ws)));
    STK_TRY(stk_workspace_leave(ws));
    for (int i = 0; i < stk_output_count(ws); i++) {
        if (!ws->outputs[i].present)
            continue;
        *bytes += (int64_t)stk_tensor_bytes(stk_output(ws, i));
        if (ws->destinations[i])
            STK_TRY(stk_batch_put(ws->destinations[i], ws->context->sample, &ws->outputs[i],
                                  ws->context->pool));
    }
    return STK_OK;
}

void stk_clear_members(stk_workspace *ws)
{
    for (int64_t i = 0; i < (int64_t)ws->member_count * stk_output_count(ws); i++) {
        stk_sample_clear(&ws->member_outputs[i]);
        ws->member_outputs[i].tensor.source = NULL;
    }
}

stk_status stk_run_members(stk_workspace *ws, int count, stk_status (*work)(stk_workspace *ws),
                           int64_t *bytes)
{
    stk_sample *own_outputs = ws->outputs;

    ws->context->sample = 0;
    stk_status status = find_members(ws, count);
    ws->source = NULL;
    if (status == STK_OK)
        status = work(ws);
    for (int i = 0; i < ws->member_count && status == STK_OK; i++)
        status = deliver(ws, i, bytes);
    status = stk_error_in_sample(status, ws);
    stk_clear_members(ws);
    ws->outputs = own_outputs;
    stk_arena_reset(&ws->context->scratch);
    return status;
}

static stk_status run_batch(stk_workspace *ws)
{
    if (ws->member_count == 0)
        return STK_OK;
    STK_TRY(stk_select_sample(ws, 0));
    stk_thread_status_clear_source(&ws->context->status); /* Sample 0 is only the default. */
    return ws->op->run_batch(ws);
}

stk_status stk_run_join(stk_workspace *ws, int count, int64_t *bytes)
{
    return stk_run_members(ws, count, run_batch, bytes);
}
