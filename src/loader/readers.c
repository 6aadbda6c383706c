#include "loader/readers.h"

#include "base/error.h"

#include <inttypes.h>

static stk_status add_reader(stk_readers *readers, const stk_plan_node *node)
{
    stk_reader_info info;

    if (stk_node_has(node, STK_OP_FED))
        return stk_fail(STK_ERROR_ARGUMENT, "a loader cannot tell an external source which samples "
                                            "to give; use readers.indexed");
    if (!stk_describe_reader(node, &info))
        return STK_OK;
    if (info.num_shards > 1 || info.pad_last_batch)
        return stk_fail(STK_ERROR_ARGUMENT, "the loader shards and pads, so its reader must not; "
                                            "leave out num_shards, shard_id and pad_last_batch");
    if (readers->length && info.epoch_size != readers->length)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "it has %" PRId64 " samples and an earlier reader has %" PRId64
                        ", so they cannot be read in step",
                        info.epoch_size, readers->length);
    readers->length = info.epoch_size;
    readers->shuffles |= info.shuffles;
    if (!readers->seeded && node->instance.call->common->seed >= 0)
        readers->seeded = &node->instance;
    return STK_OK;
}

stk_status stk_describe_readers(const stk_plan *plan, stk_readers *readers)
{
    *readers = (stk_readers){0};
    for (const stk_plan_node *node = plan->nodes; node < plan->nodes + plan->node_count; node++)
        if (node->live)
            STK_TRY(stk_error_in_node(add_reader(readers, node), &node->instance));
    if (readers->length == 0)
        return stk_fail(STK_ERROR_ARGUMENT, "a loader needs a pipeline that has a reader");
    return STK_OK;
}

static bool is_shuffled_reader(const stk_plan_node *node)
{
    const stk_shard_args *args = &node->instance.order.args;

    return node->live && node->instance.call->op->read &&
           (args->random_shuffle || args->shuffle_after_epoch);
}

/* Readers of different lengths or shards are not meant to be a pair. */
static bool are_out_of_step(const stk_instance *a, const stk_instance *b, int64_t seed)
{
    const stk_shard_args *one = &a->order.args, *other = &b->order.args;

    if (a->order.count != b->order.count || a->order.count == 1 ||
        one->num_shards != other->num_shards || one->shard_id != other->shard_id)
        return false;
    return one->random_shuffle != other->random_shuffle ||
           (one->random_shuffle && stk_node_key(a, seed) != stk_node_key(b, seed));
}

static bool warn_of_partner(const stk_plan *plan, const stk_plan_node *node)
{
    for (const stk_plan_node *other = plan->nodes; other < node; other++) {
        if (!is_shuffled_reader(other) ||
            !are_out_of_step(&other->instance, &node->instance, plan->options.seed))
            continue;
        stk_warn_pipeline(&plan->options,
                          "the readers '%s' and '%s' have %" PRId64
                          " samples each but shuffle them "
                          "differently, so their samples do not pair up. If they should, give both "
                          "the same shuffling and seed, or use a Loader",
                          other->instance.name, node->instance.name, node->instance.order.count);
        return true;
    }
    return false;
}

void stk_check_readers_in_step(stk_pipeline *pipeline)
{
    const stk_plan *plan = pipeline->plan;

    if (atomic_exchange(&pipeline->has_run, true))
        return;
    for (const stk_plan_node *node = plan->nodes; node < plan->nodes + plan->node_count; node++)
        if (is_shuffled_reader(node) && warn_of_partner(plan, node))
            return;
}
