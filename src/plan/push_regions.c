/* Chains a node that can make any window of its output to its only reader, if that can tell which
 * window it needs. This is how a crop reaches the decoder, through a resize too. A chain lies on
 * the CPU, or goes from a mixed node to the GPU's nodes after it. */
#include "plan/passes.h"

static bool can_chain(const stk_plan_node *node)
{
    return node->live && !node->folded && stk_node_is_per_sample(node) &&
           node->instance.call->op->setup;
}

/* Other outputs would come too late for the nodes that work out the window. */
static bool can_make_window(const stk_plan *plan, const stk_plan_node *node)
{
    const stk_call *call = node->instance.call;

    for (int i = 1; i < call->output_count; i++)
        if (!call->op->outline || plan->values[node->first_output + i].uses > 0)
            return false;
    return stk_node_has(node, STK_OP_WINDOWED) && !call->common->preserve;
}

static void chain_on_cpu(stk_plan *plan, stk_plan_node *node)
{
    stk_plan_node *producer = stk_producer(plan, node->inputs[0]);

    if (can_chain(node) && can_chain(producer) && can_make_window(plan, producer)) {
        node->leader = plan->values[node->inputs[0]].node;
        producer->leads = true;
    }
}

/* Its `setup` is to run an extra time, on the workers, where only input 0 may lack its data. */
static bool can_follow_on_gpu(const stk_plan *plan, const stk_plan_node *node)
{
    for (int i = 1; i < node->instance.call->input_count; i++)
        if (plan->values[node->inputs[i]].on_gpu)
            return false;
    return stk_node_has(node, STK_OP_GPU_WINDOWS) && !node->instance.is_join &&
           !stk_node_has(node, STK_OP_SERIAL | STK_OP_IMPURE | STK_OP_SIDE_EFFECTS);
}

/* The value of the packets that a node's output is made from by way of a chain, or STK_NONE. */
static int packet_behind(const stk_plan_node *node)
{
    if (node->instance.unpacks)
        return node->inputs[1];
    return node->instance.chain_place ? node->other_inputs.at[0] : STK_NONE;
}

/* What is read ahead is run without its followers. */
static bool can_pack_window(const stk_plan_node *node)
{
    return can_chain(node) && stk_node_has(node, STK_OP_GPU_WINDOWS) &&
           !stk_node_has(node, STK_OP_WAITS);
}

static stk_status chain_on_gpu(stk_plan *plan, stk_plan_node *node)
{
    stk_plan_node *producer = stk_producer(plan, node->inputs[0]);
    const int packet = packet_behind(producer);

    if (packet == STK_NONE || !can_follow_on_gpu(plan, node))
        return STK_OK;
    stk_plan_node *packer = stk_producer(plan, packet);
    stk_plan_node *last = producer->instance.unpacks ? packer : producer;
    if (!can_pack_window(packer) || !can_make_window(plan, last))
        return STK_OK;
    last->follower = node->instance.number;
    node->leader = producer->instance.number;
    node->instance.chain_place = producer->instance.chain_place + 1;
    for (int i = 1; i < node->instance.call->input_count; i++)
        STK_TRY(stk_list_push_once(&packer->other_inputs, node->inputs[i]));
    return stk_list_push(&node->other_inputs, packet);
}

stk_status stk_push_regions(stk_plan *plan)
{
    for (stk_plan_node *node = plan->nodes; node < plan->nodes + plan->node_count; node++) {
        const stk_call *call = node->instance.call;
        if (!node->live || !call->op->input_region || call->positional_count == 0 ||
            plan->values[node->inputs[0]].uses != 1)
            continue;
        if (node->instance.backend == STK_CPU)
            chain_on_cpu(plan, node);
        else
            STK_TRY(chain_on_gpu(plan, node));
    }
    return STK_OK;
}
