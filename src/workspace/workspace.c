/* Desks and workspaces from creation to destruction, and the callbacks that run at build. */
#include "workspace/workspace.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/random.h"
#include "tensor/tensor.h"
#include "workspace/launcher.h"

#include <string.h>

void stk_desk_borrow(stk_desk *desk, const stk_options *options, stk_pool *pool)
{
    *desk = (stk_desk){.options = options,
                       .pool = pool,
                       .sample_memory.pool = pool,
                       .scratch.pool = pool,
                       .whereabouts.source_lock = PTHREAD_MUTEX_INITIALIZER};
}

stk_status stk_desk_init(stk_desk *desk, const stk_options *options)
{
    stk_pool *pool = NULL;
    const stk_status status = stk_pool_create(&pool);

    stk_desk_borrow(desk, options, pool);
    desk->owns_pool = true;
    return status;
}

void stk_desk_clear(stk_desk *desk)
{
    stk_whereabouts_forget_source(&desk->whereabouts);
    stk_whereabouts_move(&desk->whereabouts, NULL, NULL);
    stk_arena_reset(&desk->sample_memory);
}

void stk_desk_destroy(stk_desk *desk)
{
    stk_arena_destroy(&desk->sample_memory);
    stk_arena_destroy(&desk->scratch);
    if (desk->owns_pool)
        stk_pool_destroy(desk->pool);
    stk_free(desk->failed_source);
}

void stk_workspace_seed(stk_workspace *ws, int64_t seed)
{
    const int64_t own = ws->node->call->common->seed;

    /* The last number keeps the draws of a node with seed 1 apart from those of a pipeline with it.
     */
    ws->key = own >= 0 ? stk_derive_key((uint64_t)own, UINT64_MAX)
                       : stk_derive_key((uint64_t)seed, ws->node->random_place);
    ws->seed = seed;
}

stk_status stk_workspace_init(stk_workspace *ws, const stk_instance *node, stk_desk *desk)
{
    const stk_call *call = node->call;

    ws->node = node;
    ws->op = call->op;
    ws->desk = desk;
    stk_workspace_seed(ws, desk->options->seed);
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
    stk_launcher_destroy(ws->launcher);
    stk_free(ws->columns);
    stk_free(ws->inputs);
    stk_free(ws->dense_copies);
    stk_free(ws->destinations);
    stk_free(ws->outputs);
    stk_free(ws->args);
    stk_free(ws->job);
}

stk_status stk_blame(stk_status status, const stk_instance *node, const char *source)
{
    const stk_call *call = node->call;

    if (status == STK_OK)
        return status;
    if (source && !strstr(stk_last_error(), source))
        stk_error_prefix(status, "%s: ", source);
    stk_error_prefix(status, "%s: ", call->op->name);
    if (call->origin)
        return stk_error_suffix(status, "\n  in node '%s', defined at %s", node->name,
                                call->origin);
    return stk_error_suffix(status, "\n  in node '%s'", node->name);
}

stk_status stk_blame_sample(stk_status status, stk_workspace *ws)
{
    if (status == STK_OK)
        return status;
    stk_free(ws->desk->failed_source);
    ws->desk->failed_source = NULL;
    if (ws->source && !(ws->desk->failed_source = stk_strdup(ws->source)))
        status = STK_ERROR_MEMORY;
    ws->desk->failed_to_load = ws->op->traits & STK_OP_LOADS;
    return stk_blame(status, ws->node, ws->source);
}

static void show_descriptions(stk_workspace *ws)
{
    ws->describing = true;
    for (int i = 0; i < ws->node->call->input_count; i++)
        ws->inputs[i] = ws->columns[i].at;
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
    for (int i = 0; i < count && status == STK_OK; i++)
        status = check_description(ws->outputs[i].tensor);
    return stk_blame(status, ws->node, NULL);
}

stk_status stk_workspace_open(stk_workspace *ws, void **state)
{
    show_descriptions(ws);
    return stk_blame(ws->op->open ? ws->op->open(ws, state) : STK_OK, ws->node, NULL);
}
