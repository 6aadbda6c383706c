/* Finds, in each segment, the nodes that can be run ahead of it: those that wait for storage, and
 * those that make their inputs. The latter are then run twice, so they must be cheap and pure. */
#include "plan/passes.h"

enum { UNFIT, FIT, NEEDED };

static bool is_fit(const stk_plan *plan, const stk_plan_node *node, const char *marks)
{
    const unsigned costly = STK_OP_LOADS | STK_OP_IMPURE;

    if (stk_node_has(node, STK_OP_SIDE_EFFECTS) ||
        (stk_node_has(node, STK_OP_WAITS) ? node->leads : stk_node_has(node, costly)))
        return false;
    for (int i = 0; i < node->instance.call->input_count; i++) {
        const int producer = plan->values[node->inputs[i]].node;
        if (plan->nodes[producer].unit == node->unit && marks[producer] == UNFIT)
            return false;
    }
    return true;
}

static void mark_needed(const stk_plan *plan, int id, char *marks)
{
    const stk_plan_node *node = &plan->nodes[id];

    marks[id] = NEEDED;
    for (int i = 0; i < node->instance.call->input_count; i++)
        if (stk_producer(plan, node->inputs[i])->unit == node->unit)
            marks[plan->values[node->inputs[i]].node] = NEEDED;
}

static stk_status find_in(stk_plan *plan, stk_plan_unit *unit, char *marks)
{
    const stk_list *nodes = &unit->nodes;

    for (int i = 0; i < nodes->count; i++)
        marks[nodes->at[i]] = is_fit(plan, &plan->nodes[nodes->at[i]], marks) ? FIT : UNFIT;
    for (int i = nodes->count - 1; i >= 0; i--) {
        stk_plan_node *node = &plan->nodes[nodes->at[i]];
        node->is_read_ahead = marks[nodes->at[i]] != UNFIT && stk_node_has(node, STK_OP_WAITS) &&
                              node->instance.call->output_count > 0;
        if (node->is_read_ahead || marks[nodes->at[i]] == NEEDED)
            mark_needed(plan, nodes->at[i], marks);
    }
    for (int i = 0; i < nodes->count; i++)
        if (marks[nodes->at[i]] == NEEDED)
            STK_TRY(stk_list_push(&unit->reads, nodes->at[i]));
    return STK_OK;
}

stk_status stk_find_reads(stk_plan *plan)
{
    char *marks = NULL;
    stk_status status = STK_NEW(marks, plan->node_count);

    for (int i = 0; i < plan->unit_count && status == STK_OK; i++)
        if (plan->units[i].kind == STK_UNIT_SEGMENT)
            status = find_in(plan, &plan->units[i], marks);
    stk_free(marks);
    return status;
}
