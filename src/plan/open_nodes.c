/* Lets the nodes that are left make their state: readers list their files here. */
#include "plan/passes.h"

static stk_status open_node(stk_plan *plan, stk_plan_node *node, stk_workspace *ws)
{
    (void)plan;
    node->opened = ws->op->open != NULL;
    STK_TRY(stk_workspace_open(ws, &node->instance.state));
    node->instance.storage->retrying.reads_samples = stk_node_has(node, STK_OP_WAITS);
    return stk_error_in_node(stk_open_reader(&node->instance), &node->instance);
}

stk_status stk_open_node(stk_plan *plan, stk_plan_node *node)
{
    const stk_op *op = node->instance.call->op;

    if (!op->open && !op->read && !stk_node_has(node, STK_OP_WAITS))
        return STK_OK;
    return stk_at_build(plan, node, open_node);
}

void stk_close_node(stk_plan_node *node)
{
    if (node->opened && node->instance.call->op->close)
        node->instance.call->op->close(node->instance.state);
    node->opened = false;
    node->instance.state = NULL;
}

static bool follows_inferred_node(const stk_plan *plan, const stk_plan_node *node)
{
    for (int i = 0; i < node->instance.call->input_count; i++)
        if (stk_producer(plan, node->inputs[i])->is_inferred_again)
            return true;
    return false;
}

stk_status stk_open_nodes(stk_plan *plan)
{
    for (stk_plan_node *node = plan->nodes; node < plan->nodes + plan->node_count; node++) {
        if (!node->live)
            continue;
        if (follows_inferred_node(plan, node))
            STK_TRY(stk_infer_again(plan, node));
        STK_TRY(stk_open_node(plan, node));
        if (stk_node_has(node, STK_OP_INFERS_LATE))
            STK_TRY(stk_infer_again(plan, node));
    }
    return STK_OK;
}
