/* Bringing a sample to a node, and taking its results away. */
#include "base/error.h"
#include "tensor/tensor.h"
#include "workspace/launcher.h"

#include <string.h>

static const stk_sample *find_input(const stk_workspace *ws, int index)
{
    return stk_column_sample(ws->columns[index], ws->context->sample);
}

bool stk_workspace_has_sample(const stk_workspace *ws)
{
    const stk_call *call = ws->node->call;
    const int first = ws->op->traits & STK_OP_BRANCHES ? call->positional_count : 0;

    for (int i = call->input_count - 1; i >= first; i--)
        if (!find_input(ws, i)->present)
            return false;
    return true;
}

stk_status stk_workspace_densify(stk_workspace *ws, int input)
{
    const stk_tensor *view = stk_input(ws, input);
    const bool strided = (ws->op->traits & STK_OP_STRIDED) && input < stk_input_count(ws);

    if (strided || !view || stk_tensor_is_dense(view))
        return STK_OK;
    stk_sample *copy = &ws->dense_copies[input];
    *copy = (stk_sample){.present = true, .tensor = *view};
    ws->inputs[input] = copy;
    if (ws->launcher && stk_call_takes_on_device(ws->node->call, input)) {
        stk_launcher_place(ws->launcher, STK_DEVICE_SCRATCH, copy);
        return stk_copy(ws, &copy->tensor, view);
    }
    copy->tensor.data = stk_arena_take(&ws->context->sample_memory, stk_tensor_bytes(view));
    if (!copy->tensor.data)
        return STK_ERROR_MEMORY;
    stk_tensor_set_dense_strides(&copy->tensor);
    stk_tensor_copy(&copy->tensor, view);
    return STK_OK;
}

void stk_workspace_hide_text(stk_workspace *ws, int input)
{
    const stk_sample *sample = ws->inputs[input];

    if (!sample || !stk_is_text_if_bytes(&sample->tensor) || (ws->op->traits & STK_OP_SEES_TEXT))
        return;
    ws->dense_copies[input] = *sample;
    stk_forget_text(&ws->dense_copies[input].tensor);
    ws->inputs[input] = &ws->dense_copies[input];
}

static stk_status bind_argument(stk_workspace *ws, const stk_field *field, const stk_tensor *value)
{
    const size_t bytes = stk_field_room(field, value);
    void *room = NULL;

    if (bytes && !(room = stk_scratch(ws, bytes)))
        return STK_ERROR_MEMORY;
    return stk_field_set_numbers(field, ws->args, value, room);
}

static stk_status open_thread(stk_workspace *ws)
{
    const stk_status status = ws->op->open_thread(ws, &ws->thread_state);

    ws->has_thread_state = status == STK_OK;
    if (status == STK_OK)
        return STK_OK;
    stk_keep_error(true);
    if (ws->op->close_thread)
        ws->op->close_thread(ws->thread_state);
    stk_keep_error(false);
    ws->thread_state = NULL;
    return status;
}

stk_status stk_workspace_enter(stk_workspace *ws, int first_with_data)
{
    const stk_call *call = ws->node->call;
    const int count = call->input_count - call->guarded;

    ws->source = NULL;
    ws->sources_differ = false;
    ws->windowed = false;
    ws->input_origin = NULL;
    for (int i = 0; i < count; i++) {
        const stk_sample *input = find_input(ws, i);
        ws->inputs[i] = input->present ? input : NULL;
        if (input->present && !ws->source) {
            ws->source = input->tensor.source;
            ws->source_root = input->tensor.source_root;
        }
    }
    stk_workspace_report(ws);
    if (ws->op->open_thread && !ws->has_thread_state)
        STK_TRY(open_thread(ws));
    for (int i = first_with_data; i < count; i++) {
        STK_TRY(stk_workspace_densify(ws, i));
        stk_workspace_hide_text(ws, i);
    }
    for (int i = call->positional_count; i < count; i++)
        STK_TRY(bind_argument(ws, call->varying[i - call->positional_count], stk_input(ws, i)));
    return STK_OK;
}

void stk_workspace_narrow(stk_workspace *ws)
{
    if (!ws->windowed)
        return;
    memcpy(stk_output(ws, 0)->shape, ws->window.part.shape, sizeof ws->window.part.shape);
    ws->outputs[0].present = false;
}

stk_status stk_workspace_allocate(stk_workspace *ws)
{
    if (ws->op->setup && !(ws->op->traits & STK_OP_OWN_MEMORY))
        for (int i = 0; i < ws->node->call->output_count; i++)
            STK_TRY(stk_allocate_output(ws, i));
    return STK_OK;
}

stk_status stk_workspace_leave(stk_workspace *ws)
{
    if (ws->context->replay_records)
        STK_TRY(stk_record_for_replay(ws));
    if (ws->op->traits & STK_OP_BRANCHES)
        return STK_OK; /* It passes samples on as they are. */
    for (int i = 0; i < ws->node->call->output_count; i++) {
        if (!ws->outputs[i].present)
            return stk_fail(STK_ERROR_STATE, "the operator gave output %d no memory", i);
        if (ws->sources_differ)
            continue;
        if (ws->members && ws->outputs[i].tensor.source)
            continue; /* A join may have made it from another sample. */
        ws->outputs[i].tensor.source = ws->source;
        ws->outputs[i].tensor.source_root = ws->source_root;
    }
    return STK_OK;
}
