/* Watching what nodes do to a sample that is being replayed. */
#include "base/alloc.h"
#include "kernels/convert/convert.h"
#include "workspace/workspace.h"

void stk_note_draws(stk_workspace *ws, const int64_t *draws, int count)
{
    if (!ws->context->replay_records)
        return;
    stk_replay_record *seen = &ws->context->replay_records[ws->node->number];
    seen->draw_count = STK_MIN(count, STK_MAX_RECORDED_DRAWS);
    stk_convert(seen->draws, STK_FLOAT64, draws, STK_INT64, seen->draw_count);
}

stk_status stk_record_for_replay(stk_workspace *ws)
{
    stk_replay_record *seen = &ws->context->replay_records[ws->node->number];

    while (seen->output < stk_output_count(ws) && !ws->outputs[seen->output].present)
        seen->output++;
    if (seen->output == stk_output_count(ws))
        return STK_OK;
    const stk_tensor *result = stk_output(ws, seen->output);
    const char *source = ws->members ? result->source : ws->source;
    seen->ran = true;
    if (ws->op->describe_reader && source && !(seen->source = stk_strdup(source)))
        return STK_ERROR_MEMORY;
    if (seen->draw_count == 0 && !ws->launcher && !ws->op->describe_reader &&
        stk_tensor_volume(result) <= STK_MAX_RECORDED_DRAWS && stk_tensor_is_dense(result)) {
        seen->draw_count = (int)stk_tensor_volume(result);
        stk_convert(seen->draws, STK_FLOAT64, result->data, result->type, seen->draw_count);
    }
    return STK_OK;
}

void stk_free_replay_records(stk_replay_record *replay_records, int count)
{
    for (int i = 0; replay_records && i < count; i++)
        stk_free(replay_records[i].source);
    stk_free(replay_records);
}
