/* Drops the nodes that no output needs. It comes first, because programs define nodes for
 * devices and files that they then do not use. */
#include "plan/passes.h"

static bool is_needed(const stk_plan *plan, const stk_plan_node *node)
{
    const stk_call *call = node->instance.call;

    for (int i = 0; i < call->output_count; i++)
        if (plan->values[node->first_output + i].uses > 0)
            return true;
    return call->common->preserve || stk_node_has(node, STK_OP_SIDE_EFFECTS);
}

static void count_uses(stk_plan *plan, const stk_plan_node *node)
{
    for (int i = 0; i < node->instance.call->input_count; i++) {
        stk_plan_value *value = &plan->values[node->inputs[i]];
        value->uses++;
        value->leaves_branch |= stk_guard_of(node) != stk_guard_of(&plan->nodes[value->node]);
    }
}

stk_status stk_prune(stk_plan *plan)
{
    for (int i = 0; i < plan->value_count; i++) {
        plan->values[i].uses = 0;
        plan->values[i].is_output = plan->values[i].leaves_branch = false;
    }
    for (int i = 0; i < plan->output_count; i++) {
        stk_plan_value *value = &plan->values[plan->outputs[i].value];
        plan->outputs[i].is_repeat = value->is_output;
        value->uses++;
        value->is_output = value->leaves_branch = true;
    }
    for (int id = plan->node_count - 1; id >= 0; id--) {
        stk_plan_node *node = &plan->nodes[id];
        node->live = node->live && is_needed(plan, node);
        if (node->live && !node->folded)
            count_uses(plan, node);
    }
    return STK_OK;
}
