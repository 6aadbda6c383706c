/* Has a reader that can be shuffled only by blocks do that when no loader drives it. The readers
 * that may be its partners get the same blocks, so that they stay in step. */
#include "plan/passes.h"

static bool shuffles_alone(const stk_plan_node *node)
{
    const stk_shard_order *order = &node->instance.order;

    return node->live && stk_shuffles(&order->args) && !order->shared;
}

static stk_status make_blocks(stk_plan_node *node, const stk_reader_info *info)
{
    const stk_block_source source = stk_block_source_of(&node->instance);

    STK_TRY(STK_NEW(node->blocks, 1));
    pthread_mutex_init(&node->blocks->lock, NULL);
    return stk_blocks_create(source, stk_choose_block_shape(info, stk_count_blocks(&source, 0), 1),
                             NULL, 0, &node->blocks->blocks);
}

stk_status stk_share_blocks(stk_plan *plan)
{
    stk_plan_node *const end = plan->nodes + plan->node_count;
    stk_reader_info info;

    for (stk_plan_node *node = plan->nodes; node < end; node++) {
        if (!shuffles_alone(node) || !node->instance.call->op->block_end ||
            !stk_describe_reader(node, &info) || !info.only_blocks)
            continue;
        STK_TRY(make_blocks(node, &info));
        for (stk_plan_node *other = plan->nodes; other < end; other++)
            if (shuffles_alone(other) && other->instance.source == node->instance.source &&
                other->instance.order.count == info.epoch_size)
                other->instance.order.shared = node->blocks;
    }
    return STK_OK;
}

void stk_free_shared_blocks(stk_shared_blocks *shared)
{
    if (!shared)
        return;
    stk_blocks_destroy(shared->blocks);
    pthread_mutex_destroy(&shared->lock);
    stk_free(shared);
}
