#include "loader/readers.h"

#include "base/error.h"

#include <inttypes.h>

static void note_storage(stk_source_readers *readers, const stk_instance *node,
                         const stk_reader_info *info)
{
    const stk_op *op = node->call->op;

    readers->sample_bytes += info->sample_bytes;
    if (info->needs_blocks)
        readers->needs_blocks = node;
    /* Where each sample is a block, the block order is a full shuffle. */
    if (!op->block_end || (info->sample_bytes == 0 && op->block_end(node->state, 0) == 1))
        return;
    readers->only_blocks |= info->only_blocks;
    if (readers->blocks.block_end && (readers->block_info.needs_blocks || !info->needs_blocks))
        return;
    readers->blocks =
        (stk_block_source){node->state, info->epoch_size, op->block_end, op->stored_index};
    readers->block_info = *info;
}

static stk_status add_reader(const stk_plan *plan, stk_readers *readers, const stk_plan_node *node)
{
    const int source = node->instance.source;
    stk_reader_info info;

    if (stk_node_has(node, STK_OP_FED))
        return stk_fail(STK_ERROR_ARGUMENT, "a loader cannot tell an external source which samples "
                                            "to give; use readers.indexed");
    if (!stk_describe_reader(node, &info))
        return STK_OK;
    if (info.num_shards > 1 || info.pad_last_batch)
        return stk_fail(STK_ERROR_ARGUMENT, "the loader shards and pads, so its reader must not; "
                                            "leave out num_shards, shard_id and pad_last_batch");
    if (source == STK_NONE)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "it is outside the mix, so the loader cannot tell which "
                        "sample it is to read; call it in a source's function");
    if (info.epoch_size != plan->mix.lengths[source])
        return stk_fail(STK_ERROR_ARGUMENT,
                        "it has %" PRId64 " samples and an earlier reader has %" PRId64
                        ", so they cannot be read in step; stoker.mix takes turns between readers",
                        info.epoch_size, plan->mix.lengths[source]);
    readers->shuffles |= info.shuffles;
    note_storage(&readers->sources[source], &node->instance, &info);
    if (!readers->seeded && node->instance.call->common->seed >= 0)
        readers->seeded = &node->instance;
    return STK_OK;
}

stk_status stk_describe_readers(const stk_plan *plan, stk_readers *readers)
{
    STK_TRY(STK_NEW(readers->sources, plan->mix.count));
    for (const stk_plan_node *node = plan->nodes; node < plan->nodes + plan->node_count; node++)
        if (node->live)
            STK_TRY(stk_error_in_node(add_reader(plan, readers, node), &node->instance));
    if (plan->mix.lengths[0] == 0)
        return stk_fail(STK_ERROR_ARGUMENT, "a loader needs a pipeline that has a reader");
    return STK_OK;
}

void stk_suggest_blocks(const stk_plan *plan, const stk_instance *reader)
{
    stk_warn_pipeline(
        &plan->options,
        "a full shuffle is slow for the reader '%s': its data is remote and too large "
        "for the disk cache, or compressed and too large for memory, so it is fetched "
        "or unpacked sample by sample; use Loader(shuffle=\"blocks\")",
        reader->name);
}

static bool is_shuffled_reader(const stk_plan_node *node)
{
    return node->live && stk_shuffles(&node->instance.order.args);
}

/* Readers of different sources, lengths or shards are not meant to be a pair. */
static bool are_out_of_step(const stk_instance *a, const stk_instance *b, int64_t seed)
{
    const stk_shard_args *one = &a->order.args, *other = &b->order.args;

    if (a->source != b->source || a->order.count != b->order.count || a->order.count == 1 ||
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
    bool has_warned = false;
    for (const stk_plan_node *node = plan->nodes; node < plan->nodes + plan->node_count; node++) {
        stk_reader_info info;
        if (!is_shuffled_reader(node))
            continue;
        has_warned = has_warned || warn_of_partner(plan, node);
        if (stk_describe_reader(node, &info) && info.needs_blocks && !node->instance.order.shared)
            stk_suggest_blocks(plan, &node->instance);
    }
}
