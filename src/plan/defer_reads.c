/* Lets a reader leave a large file to the nodes that decode a small part of it. */
#include "plan/passes.h"

static bool needs_only_parts(const stk_plan_node *node)
{
    return stk_node_has(node, STK_OP_READS_PARTS) &&
           (node->leads || !stk_node_has(node, STK_OP_WINDOWED));
}

static bool takes_parts_of(const stk_plan_node *node, int value)
{
    return node->live && needs_only_parts(node) && node->inputs[0] == value;
}

static void defer(stk_plan *plan, stk_plan_node *reader)
{
    stk_plan_node *end = plan->nodes + plan->node_count;
    const int bytes = reader->first_output;
    int takers = 0;

    for (const stk_plan_node *node = reader + 1; node < end; node++)
        takers += takes_parts_of(node, bytes);
    if (takers != plan->values[bytes].uses)
        return;
    reader->instance.defers_reads = true;
    for (stk_plan_node *node = reader + 1; node < end; node++)
        node->instance.takes_deferred_reads |= takes_parts_of(node, bytes);
}

stk_status stk_defer_reads(stk_plan *plan)
{
    for (stk_plan_node *node = plan->nodes; node < plan->nodes + plan->node_count; node++)
        if (node->live && needs_only_parts(node)) {
            stk_plan_node *reader = stk_producer(plan, node->inputs[0]);
            if (stk_node_has(reader, STK_OP_DEFERS_READS) &&
                reader->first_output == node->inputs[0])
                defer(plan, reader);
        }
    return STK_OK;
}
