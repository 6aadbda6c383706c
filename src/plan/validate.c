/* Lets each operator check its arguments and describe its outputs. */
#include "base/error.h"
#include "plan/passes.h"

#include <stdlib.h>
#include <string.h>

static bool is_first_to_fall_back(const stk_plan *plan, const stk_plan_node *node)
{
    for (const stk_plan_node *other = node; node->falls_back && other > plan->nodes;) {
        other--;
        if (other->live && other->falls_back && other->instance.call->op == node->instance.call->op)
            return false;
    }
    return node->falls_back;
}

/* What the operator said of its output holds for that of the unpack node. */
static void describe_packet(stk_plan *plan, const stk_plan_node *first)
{
    stk_tensor *packet = &plan->values[first->first_output].known.tensor;

    plan->values[first->unpacked].known.tensor = *packet;
    *packet = (stk_tensor){.type = STK_UINT8, .ndim = 1, .shape = {STK_UNKNOWN}};
}

static stk_status describe(stk_plan *plan, stk_plan_node *node, stk_workspace *ws)
{
    STK_TRY(stk_workspace_infer(ws));
    for (int i = 0; i < stk_output_count(ws); i++) {
        stk_tensor *known = &plan->values[node->first_output + i].known.tensor;
        *known = *stk_output(ws, i);
        known->data = NULL;
        known->source = NULL;
    }
    if (node->instance.packs)
        describe_packet(plan, node);
    return STK_OK;
}

stk_status stk_infer_again(stk_plan *plan, stk_plan_node *node)
{
    node->is_inferred_again = true;
    return node->instance.unpacks ? STK_OK : stk_at_build(plan, node, describe);
}

static stk_status infer(stk_plan *plan, stk_plan_node *node, stk_workspace *ws)
{
    const bool runs_samples = ws->op->run || ws->op->read;

    if (node->instance.backend == STK_CPU && !runs_samples && !ws->op->run_batch &&
        !stk_node_has(node, STK_OP_FED))
        return stk_fail(STK_ERROR_ARGUMENT, "it cannot run on the CPU: it needs %s",
                        plan->has_gpu ? "device=\"gpu\"" : "a GPU, and the pipeline has none");
    STK_TRY(describe(plan, node, ws));
    if (is_first_to_fall_back(plan, node))
        stk_warn(ws, "it has no GPU kernel, so it runs on the CPU, between copies");
    node->instance.is_join =
        ws->op->needs_batch ? ws->op->needs_batch(ws) : !runs_samples && !ws->op->launch;
    return STK_OK;
}

typedef struct {
    const char *name;
    int id;
} named_node;

static int by_name(const void *first, const void *second)
{
    const named_node *a = first, *b = second;
    const int order = strcmp(a->name, b->name);

    return order ? order : a->id - b->id;
}

static stk_status check_names(const stk_plan *plan)
{
    named_node *named = NULL;
    stk_status status = STK_OK;
    size_t count = 0;

    STK_TRY(STK_NEW(named, plan->node_count));
    for (int id = 0; id < plan->node_count; id++)
        if (plan->nodes[id].live && plan->nodes[id].instance.call->common->name)
            named[count++] = (named_node){plan->nodes[id].instance.call->common->name, id};
    qsort(named, count, sizeof *named, by_name);
    for (size_t i = 1; i < count && status == STK_OK; i++)
        if (!strcmp(named[i - 1].name, named[i].name))
            status = stk_error_in_node(
                stk_fail(STK_ERROR_ARGUMENT, "another node is named '%s' too", named[i].name),
                &plan->nodes[named[i].id].instance);
    stk_free(named);
    return status;
}

stk_status stk_validate(stk_plan *plan)
{
    if (plan->output_count == 0)
        return stk_fail(STK_ERROR_ARGUMENT, "the graph has no outputs");
    STK_TRY(check_names(plan));
    for (int i = 0; i < plan->node_count; i++)
        if (plan->nodes[i].live && !plan->nodes[i].instance.unpacks)
            STK_TRY(stk_at_build(plan, &plan->nodes[i], infer));
    return STK_OK;
}
