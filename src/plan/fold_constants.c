/* Runs a node whose inputs are all constants once, here, instead of once per sample. */
#include "plan/passes.h"

static bool can_fold(const stk_plan *plan, const stk_plan_node *node)
{
    const stk_call *call = node->instance.call;

    /* A constant is there for every sample, which must not show outside of its branch. */
    for (int i = 0; call->guarded && i < call->output_count; i++)
        if (plan->values[node->first_output + i].leaves_branch)
            return false;
    for (int i = 0; i < call->input_count - call->guarded; i++)
        if (!plan->values[node->inputs[i]].known.present)
            return false;
    return stk_node_is_plain(node) && stk_node_is_per_sample(node) &&
           !stk_node_has(node, STK_OP_BRANCHES);
}

static stk_status fold(stk_plan *plan, stk_plan_node *node, stk_workspace *ws)
{
    static const stk_sample any = {.present = true};

    if (node->instance.call->guarded)
        ws->columns[node->instance.call->input_count - 1].at = &any;
    /* A node that fails stays, to fail only if a sample reaches it, as it would without folding. */
    if (stk_run_chain(&ws, 1, NULL) != STK_OK)
        return STK_OK;
    for (int i = 0; i < stk_output_count(ws); i++) {
        stk_sample *constant = &plan->values[node->first_output + i].known;
        constant->tensor = *stk_output(ws, i);
        constant->tensor.source = NULL;
        STK_TRY(stk_sample_allocate(constant, plan->context.pool));
        stk_tensor_copy(&constant->tensor, stk_output(ws, i));
    }
    node->folded = true;
    return STK_OK;
}

stk_status stk_fold_constants(stk_plan *plan)
{
    for (int i = 0; i < plan->node_count; i++)
        if (plan->nodes[i].live && can_fold(plan, &plan->nodes[i]))
            STK_TRY(stk_at_build(plan, &plan->nodes[i], fold));
    return stk_prune(plan);
}
