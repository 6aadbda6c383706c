/* Thread contexts and workspaces from creation to destruction, and the callbacks that run at build.
 */
#include "workspace/workspace.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/random.h"
#include "tensor/tensor.h"
#include "workspace/launcher.h"

#include <string.h>

void stk_context_init_on_pool(stk_thread_context *context, const stk_options *options,
                              stk_pool *pool)
{
    *context = (stk_thread_context){.options = options,
                                    .pool = pool,
                                    .sample_memory.pool = pool,
                                    .scratch.pool = pool,
                                    .status.source_lock = PTHREAD_MUTEX_INITIALIZER};
}

stk_status stk_context_init(stk_thread_context *context, const stk_options *options)
{
    stk_pool *pool = NULL;
    const stk_status status = stk_pool_create(&pool);

    stk_context_init_on_pool(context, options, pool);
    context->owns_pool = true;
    return status;
}

void stk_context_clear(stk_thread_context *context)
{
    stk_thread_status_clear_source(&context->status);
    stk_thread_status_set(&context->status, NULL, NULL);
    stk_arena_reset(&context->sample_memory);
}

void stk_context_destroy(stk_thread_context *context)
{
    stk_arena_destroy(&context->sample_memory);
    stk_arena_destroy(&context->scratch);
    stk_free(context->turns);
    if (context->owns_pool)
        stk_pool_destroy(context->pool);
}

uint64_t stk_node_key(const stk_instance *node, int64_t seed)
{
    const int64_t own = node->call->common->seed;

    /* The last number keeps a node with seed 1 apart from a pipeline with seed 1. */
    return own >= 0 ? stk_derive_key((uint64_t)own, UINT64_MAX)
                    : stk_derive_key((uint64_t)seed, node->random_place);
}

void stk_workspace_seed(stk_workspace *ws, int64_t seed)
{
    ws->key = stk_node_key(ws->node, seed);
    ws->seed = seed;
}

stk_status stk_workspace_init(stk_workspace *ws, const stk_instance *node,
                              stk_thread_context *context)
{
    const stk_call *call = node->call;

    ws->node = node;
    ws->op = call->op;
    ws->context = context;
    stk_workspace_seed(ws, context->options->seed);
    STK_TRY(STK_NEW(ws->columns, call->input_count));
    STK_TRY(STK_NEW(ws->inputs, call->input_count));
    STK_TRY(STK_NEW(ws->dense_copies, call->input_count));
    STK_TRY(STK_NEW(ws->destinations, call->output_count));
    STK_TRY(STK_NEW(ws->outputs, call->output_count));
    if (!(ws->args = stk_aligned_alloc(ws->op->args_size)) ||
        !(ws->job = stk_aligned_alloc(ws->op->job_size)))
        return STK_ERROR_MEMORY;
    memcpy(ws->args, call->args, ws->op->args_size);
    memset(ws->job, 0, ws->op->job_size);
    return node->backend == STK_CPU ? STK_OK
                                    : stk_launcher_create(call->output_count, &ws->launcher);
}

void stk_workspace_destroy(stk_workspace *ws)
{
    for (int i = 0; ws->outputs && i < ws->node->call->output_count; i++)
        stk_sample_clear(&ws->outputs[i]);
    if (ws->has_thread_state && ws->op->close_thread)
        ws->op->close_thread(ws->thread_state);
    stk_launcher_destroy(ws->launcher);
    stk_free(ws->columns);
    stk_free(ws->inputs);
    stk_free(ws->dense_copies);
    stk_free(ws->destinations);
    stk_free(ws->outputs);
    stk_free(ws->args);
    stk_free(ws->job);
}

stk_status stk_error_in_node(stk_status status, const stk_instance *node)
{
    return stk_error_set_node(status, node->call->op->name, node->name, node->call->origin);
}

stk_status stk_error_in_sample(stk_status status, stk_workspace *ws)
{
    const int sample = ws->context->sample;

    if (status == STK_OK)
        return status;
    if ((ws->op->traits & STK_OP_LOADS) && !stk_is_shortage(status) &&
        !(stk_last_error_info()->flags & (STK_UNAVAILABLE | STK_CHANGED)))
        stk_flag_error(status, STK_BAD_SAMPLE);
    stk_error_in_node(status, ws->node);
    return stk_error_set_sample(status, sample, stk_assigned_index(ws), ws->source);
}

static void show_descriptions(stk_workspace *ws)
{
    ws->describing = true;
    for (int i = 0; i < ws->node->call->input_count; i++) {
        ws->inputs[i] = ws->columns[i].at;
        stk_workspace_hide_text(ws, i);
    }
}

/* Refuses an output that no sample could have. Its layout may still be unknown. */
static stk_status check_description(stk_tensor tensor)
{
    if (tensor.ndim > STK_MAX_RANK)
        return stk_tensor_check(&(stk_tensor){.ndim = tensor.ndim});
    tensor.layout[0] = '\0';
    return stk_tensor_is_known(&tensor) ? stk_tensor_check(&tensor) : STK_OK;
}

stk_status stk_workspace_infer(stk_workspace *ws)
{
    const int count = ws->node->call->output_count;

    show_descriptions(ws);
    for (int i = 0; i < count; i++)
        ws->outputs[i].tensor = stk_unknown_tensor();
    stk_status status = ws->op->infer ? ws->op->infer(ws) : STK_OK;
    if (status == STK_OK)
        status = stk_check_reader(ws->node);
    for (int i = 0; i < count && status == STK_OK; i++)
        status = check_description(ws->outputs[i].tensor);
    return stk_error_in_node(status, ws->node);
}

stk_status stk_workspace_open(stk_workspace *ws, void **state)
{
    show_descriptions(ws);
    return stk_error_in_node(ws->op->open ? ws->op->open(ws, state) : STK_OK, ws->node);
}
