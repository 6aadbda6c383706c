/* Lets a node take over the work of a producer that only it reads, where its operator can do both
 * at once, or knows one that can. This is how a chain of arithmetic comes to make one pass over its
 * data, and how a spectrogram is never stored on the way to log-mel features. */
#include "plan/passes.h"

#include <stdio.h>
#include <string.h>

enum { MAX_ORIGINS_TEXT = 2048 };

static bool can_fuse(const stk_plan_node *node)
{
    const stk_call *call = node->instance.call;

    return node->live && !node->folded && stk_node_is_plain(node) && call->output_count == 1 &&
           call->input_count - call->guarded == call->positional_count;
}

/* The operator that may do the work of both nodes, or NULL. */
static const stk_op *fused_operator(const stk_plan_node *node, const stk_plan_node *producer)
{
    const stk_op *op = node->instance.call->op, *before = producer->instance.call->op;

    if (!can_fuse(producer) || stk_guard_of(producer) != stk_guard_of(node) ||
        producer->instance.backend != node->instance.backend)
        return NULL;
    if (op->fuse && before == op)
        return op;
    return op->fuse_with && node->instance.backend == STK_CPU ? op->fuse_with(before) : NULL;
}

static bool lists(const char *origins, const char *origin)
{
    for (const char *at = origins; *origin && (at = strstr(at, origin)); at++)
        if (at[strlen(origin)] == ',' || !at[strlen(origin)])
            return true;
    return false;
}

/* An error may stem from either node, so it names the lines of both, as far as there is room. */
static const char *join_origins(const char *first, const char *second, char *room)
{
    if (!first || (second && lists(second, first)))
        return second;
    if (!second || lists(first, second))
        return first;
    return snprintf(room, MAX_ORIGINS_TEXT, "%s, %s", first, second) < MAX_ORIGINS_TEXT ? room
                                                                                        : second;
}

static stk_status add_guard(stk_workspace *ws, const stk_arg **args)
{
    size_t count = 0;

    while ((*args)[count].kind != STK_ARG_END)
        count++;
    stk_arg *longer = stk_scratch(ws, (count + 2) * sizeof *longer);
    if (!longer)
        return STK_ERROR_MEMORY;
    longer[0] = (stk_arg){.name = "only_for", .kind = STK_ARG_PORT};
    memcpy(longer + 1, *args, (count + 1) * sizeof *longer);
    *args = longer;
    return STK_OK;
}

/* Without the arguments that all operators have. */
static stk_arg *append_arguments(stk_arg *to, const stk_call *call)
{
    for (int i = 0; i < call->setting_count; i++)
        if (call->settings[i].field->offset < call->op->args_size)
            *to++ = call->settings[i].value;
    return to;
}

static stk_status join_arguments(stk_workspace *ws, const stk_call *first, const stk_arg **args)
{
    const stk_call *second = ws->node->call;
    const size_t count = (size_t)first->setting_count + (size_t)second->setting_count;
    stk_arg *joined = stk_scratch(ws, (count + 1) * sizeof *joined);

    if (!joined)
        return STK_ERROR_MEMORY;
    *append_arguments(append_arguments(joined, first), second) = (stk_arg){.kind = STK_ARG_END};
    *args = joined;
    return STK_OK;
}

/* Leaves `*fused` as it is if the operator declines. */
static stk_status make_call(stk_plan *plan, const stk_op *op, const stk_instance *node, int input,
                            const stk_instance *producer, stk_call **fused)
{
    char origins[MAX_ORIGINS_TEXT];
    stk_workspace ws = {0}, producers_ws = {0};
    stk_node_spec spec = {
        .size = sizeof spec,
        .input_count = node->call->positional_count - 1 + producer->call->positional_count,
        .origin = join_origins(producer->call->origin, node->call->origin, origins),
    };
    stk_status status = stk_workspace_init(&ws, node, &plan->context);

    if (status == STK_OK)
        status = stk_workspace_init(&producers_ws, producer, &plan->context);
    if (status == STK_OK && spec.input_count <= op->max_inputs)
        status = op == ws.op ? op->fuse(&ws, input, &producers_ws, &spec.args)
                             : join_arguments(&ws, producer->call, &spec.args);
    if (status == STK_OK && spec.args && node->call->guarded)
        status = add_guard(&ws, &spec.args);
    if (status == STK_OK && spec.args)
        status = stk_call_create(op, &spec, fused);
    stk_workspace_destroy(&ws);
    stk_workspace_destroy(&producers_ws);
    stk_arena_reset(&plan->context.scratch);
    return stk_error_in_node(status, node);
}

static stk_status splice_inputs(stk_plan_node *node, int input, const stk_plan_node *producer)
{
    const int added = producer->instance.call->positional_count;
    const int after = node->instance.call->input_count - input - 1;
    int *inputs = NULL;

    STK_TRY(STK_NEW(inputs, input + added + after));
    memcpy(inputs, node->inputs, (size_t)input * sizeof(int));
    memcpy(inputs + input, producer->inputs, (size_t)added * sizeof(int));
    memcpy(inputs + input + added, node->inputs + input + 1, (size_t)after * sizeof(int));
    stk_free(node->inputs);
    node->inputs = inputs;
    return STK_OK;
}

/* The result stays the same, so what `infer` said of it still holds. */
static stk_status absorb(stk_plan *plan, stk_plan_node *node, int input, stk_plan_node *producer)
{
    const stk_op *op = fused_operator(node, producer);
    stk_call *fused = NULL;

    if (op)
        STK_TRY(make_call(plan, op, &node->instance, input, &producer->instance, &fused));
    if (!fused)
        return STK_OK;
    const stk_status status = splice_inputs(node, input, producer);
    if (status != STK_OK) {
        stk_call_release(fused);
        return status;
    }
    stk_close_node(node);
    stk_call_release(node->instance.call);
    node->instance.call = fused;
    producer->live = false;
    return stk_open_node(plan, node);
}

stk_status stk_fuse(stk_plan *plan)
{
    for (stk_plan_node *node = plan->nodes; node < plan->nodes + plan->node_count; node++) {
        /* Backwards, as fusing moves the inputs after the one in hand. */
        for (int i = node->instance.call->positional_count - 1; i >= 0 && can_fuse(node); i--)
            if (plan->values[node->inputs[i]].uses == 1)
                STK_TRY(absorb(plan, node, i, stk_producer(plan, node->inputs[i])));
    }
    return stk_prune(plan);
}
