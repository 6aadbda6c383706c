/* What <stoker/op.h> offers to an operator's callbacks. */
#include "base/error.h"
#include "base/random.h"
#include "storage/stack.h"
#include "tensor/tensor.h"
#include "workspace/launcher.h"

#include <stdarg.h>
#include <stdio.h>
#include <stoker/storage.h>
#include <string.h>

/* Outputs up to this size are cheaper to leave lying until the sample is done than to recycle. */
enum { SMALL_OUTPUT_BYTES = 1 << 13 };

static const int64_t zeros[STK_MAX_RANK];

void stk_warn(stk_workspace *ws, const char *format, ...)
{
    char text[STK_MESSAGE_SIZE / 2];
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    stk_send_warning(ws->context->options,
                     &(stk_error){.cause = text,
                                  .op = ws->op->name,
                                  .sample = ws->describing ? -1 : ws->context->sample,
                                  .index = stk_assigned_index(ws),
                                  .source = ws->source});
}

stk_status stk_report_progress(stk_workspace *ws, const char *task, double done)
{
    const stk_options *options = ws->context->options;

    if (!options->progress || options->progress(options->progress_context, task, done))
        return STK_OK;
    stk_backoff_cancel(ws->node->storage->retrying.backoff); /* Its threads may be waiting. */
    return stk_fail(STK_ERROR_CALLBACK, "the build was cancelled");
}

const void *stk_args(const stk_workspace *ws)
{
    return ws->args;
}

static stk_presence presence_of(const stk_workspace *ws, const void *field)
{
    return ws->node->call->presence[(const char *)field - (const char *)ws->args];
}

bool stk_given(const stk_workspace *ws, const void *field)
{
    return presence_of(ws, field) != STK_DEFAULTED;
}

bool stk_varies(const stk_workspace *ws, const void *field)
{
    return presence_of(ws, field) == STK_VARYING;
}

bool stk_is_known(const stk_workspace *ws, const void *field)
{
    return !ws->describing || !stk_varies(ws, field);
}

void *stk_job(const stk_workspace *ws)
{
    return ws->job;
}

void *stk_state(const stk_workspace *ws)
{
    return ws->node->state;
}

void *stk_thread_state(const stk_workspace *ws)
{
    return ws->thread_state;
}

int stk_input_count(const stk_workspace *ws)
{
    return ws->node->call->positional_count;
}

const stk_tensor *stk_input(const stk_workspace *ws, int index)
{
    return ws->inputs[index] ? &ws->inputs[index]->tensor : NULL;
}

int stk_output_count(const stk_workspace *ws)
{
    return ws->node->call->output_count;
}

stk_tensor *stk_output(const stk_workspace *ws, int index)
{
    return &ws->outputs[index].tensor;
}

stk_tensor *stk_output_like(stk_workspace *ws, int index, const stk_tensor *model)
{
    stk_tensor *output = stk_output(ws, index);

    *output = *model;
    output->data = NULL;
    return output;
}

stk_tensor *stk_shape_output(stk_workspace *ws, int index, stk_type type, int ndim,
                             const int64_t *shape)
{
    stk_tensor *output = stk_output(ws, index);

    output->data = NULL;
    output->type = type;
    output->ndim = ndim;
    output->layout[0] = '\0';
    for (int axis = 0; axis < STK_MIN(ndim, STK_MAX_RANK); axis++)
        output->shape[axis] = shape ? shape[axis] : STK_UNKNOWN;
    return output;
}

stk_status stk_allocate_output(stk_workspace *ws, int index)
{
    stk_sample *output = &ws->outputs[index];
    stk_tensor *tensor = &output->tensor;
    stk_batch *batch = ws->destinations[index];

    STK_TRY(stk_tensor_check(tensor));
    stk_sample_clear(output);
    if (ws->launcher) {
        stk_launcher_place(ws->launcher, stk_output_stretch(index), output);
    } else if (batch && ((tensor->data = stk_batch_slot(batch, ws->context->sample, tensor)) ||
                         (tensor->data = stk_batch_claim(batch, tensor)))) {
        output->owner = batch->storage;
    } else {
        const size_t bytes = stk_tensor_bytes(tensor);
        if (batch || bytes > SMALL_OUTPUT_BYTES)
            return stk_sample_allocate(output, ws->context->pool);
        if (!(tensor->data = stk_arena_take(&ws->context->sample_memory, bytes)))
            return STK_ERROR_MEMORY;
        output->owner = NULL;
    }
    stk_tensor_set_dense_strides(tensor);
    output->present = true;
    return STK_OK;
}

bool stk_output_is_final(const stk_workspace *ws, int index)
{
    const stk_batch *batch = ws->destinations[index];
    return batch && batch->has_slots && ws->outputs[index].owner == batch->storage;
}

void stk_view_output(stk_workspace *ws, int index, int input, const stk_tensor *view)
{
    stk_sample *output = &ws->outputs[index];
    const stk_sample *base = input == STK_OUTLIVES_SAMPLES ? NULL : ws->inputs[input];

    stk_sample_clear(output);
    output->tensor = *view;
    output->owner = base ? base->owner : NULL;
    output->counted = base && base->counted;
    output->present = true;
    if (output->counted)
        stk_buffer_retain(output->owner);
}

/* A copy of a source's first bytes that lasts as long as the sample, and has no secrets. */
static const char *keep_source(stk_workspace *ws, const char *source, size_t bytes)
{
    char *copy = stk_arena_take(&ws->context->sample_memory, bytes + 1);

    if (!copy)
        return NULL;
    *(char *)mempcpy(copy, source, bytes) = '\0';
    stk_hide_secrets(copy);
    return copy;
}

static void share_source(stk_workspace *ws)
{
    for (int i = 0; i < stk_output_count(ws); i++) {
        stk_output(ws, i)->source = ws->source;
        stk_output(ws, i)->source_root = ws->source_root;
    }
}

stk_status stk_set_source(stk_workspace *ws, const char *source, int source_root)
{
    const size_t length = strlen(source);

    if (!(ws->source = keep_source(ws, source, length)))
        return STK_ERROR_MEMORY;
    if (source_root > 0 && strlen(ws->source) < length) {
        const char *root = keep_source(ws, source, (size_t)source_root);
        if (!root)
            return STK_ERROR_MEMORY;
        source_root = (int)strnlen(ws->source, strlen(root));
    }
    ws->source_root = source_root;
    share_source(ws);
    stk_workspace_report(ws);
    return STK_OK;
}

stk_status stk_set_output_source(stk_workspace *ws, int index, const char *source)
{
    stk_tensor *output = stk_output(ws, index);

    if (!ws->sources_differ)
        share_source(ws);
    ws->sources_differ = true;
    output->source_root = 0;
    return (output->source = keep_source(ws, source, strlen(source))) ? STK_OK : STK_ERROR_MEMORY;
}

const int64_t *stk_input_origin(const stk_workspace *ws)
{
    return ws->input_origin ? ws->input_origin : zeros;
}

const int64_t *stk_output_origin(const stk_workspace *ws)
{
    return ws->windowed ? ws->window.part.origin : zeros;
}

void *stk_scratch(stk_workspace *ws, size_t bytes)
{
    return stk_arena_take(&ws->context->scratch, bytes);
}

uint64_t stk_ticket(const stk_workspace *ws)
{
    const stk_thread_context *context = ws->context;
    return context->picks ? context->picks[context->sample].ticket
                          : context->first_ticket + (uint64_t)context->sample;
}

int64_t stk_assigned_index(const stk_workspace *ws)
{
    return ws->context->picks ? ws->context->picks[ws->context->sample].index : -1;
}

int64_t stk_iteration(const stk_workspace *ws)
{
    return ws->context->iteration;
}

const stk_options *stk_workspace_options(const stk_workspace *ws)
{
    return ws->context->options;
}

int stk_max_batch_size(const stk_workspace *ws)
{
    return ws->context->options->batch_size;
}

uint64_t stk_key(const stk_workspace *ws)
{
    return ws->key;
}

stk_random stk_sample_random(const stk_workspace *ws)
{
    return stk_random_stream(stk_key(ws), stk_ticket(ws));
}
