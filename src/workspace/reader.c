/* The engine's side of <stoker/reader.h> and <stoker/storage.h>. */
#include "base/alloc.h"
#include "base/hash.h"
#include "storage/stack.h"
#include "workspace/workspace.h"

_Static_assert(sizeof(stk_shard_args) <= sizeof(stk_reader_args), "the arguments need more room");
_Static_assert(STK_EMPTY_HASH == STK_EMPTY_FINGERPRINT, "a fingerprint is a hash");

const stk_param stk_reader_params[] = {
    STK_PARAM(INT, stk_shard_args, shard_id, .max = INT32_MAX,
              .doc = "The shard to start with, from 0 to `num_shards` - 1."),
    STK_PARAM(INT, stk_shard_args, num_shards, .value = 1, .min = 1, .max = INT32_MAX,
              .doc = "Number of parts that the data set is cut into, one for each rank. Their "
                     "sizes differ by one sample at most."),
    STK_PARAM(BOOL, stk_shard_args, random_shuffle,
              .doc = "Reads each shard in a new order each epoch, chosen by the seed. The data "
                     "set is mixed once before it is cut, in the same way for every seed."),
    STK_PARAM(BOOL, stk_shard_args, shuffle_after_epoch,
              .doc = "Mixes the whole data set before each epoch and then cuts it. Ignores the "
                     "seed, so that all readers agree. Excludes `random_shuffle` and "
                     "`stick_to_shard`."),
    STK_PARAM(BOOL, stk_shard_args, stick_to_shard,
              .doc = "Reads the same shard in every epoch, instead of moving on to the next."),
    STK_PARAM(BOOL, stk_shard_args, pad_last_batch,
              .doc = "Repeats an epoch's last sample until the shard is as long as the longest "
                     "and the batch is full. That can add a whole batch."),
    STK_HINT(INT, initial_fill),
    STK_HINT(INT, prefetch_queue_depth),
    STK_HINT(INT, tensor_init_bytes),
    STK_HINT(BOOL, read_ahead),
    STK_HINT(BOOL, lazy_init),
    STK_HINT(BOOL, dont_use_mmap),
    STK_HINT(BOOL, skip_cached_images),
    {0},
};

const stk_field *stk_find_reader_args(const stk_fields *fields)
{
    for (int i = 0; i < fields->count; i++)
        if (fields->at[i].param == stk_reader_params)
            return &fields->at[i];
    return NULL;
}

static const stk_shard_args *args_of(const stk_call *call)
{
    return (const void *)((const char *)call->args + stk_find_reader_args(&call->fields)->offset);
}

stk_status stk_check_reader(const stk_instance *node)
{
    return node->call->op->read ? stk_check_shard_args(args_of(node->call)) : STK_OK;
}

stk_status stk_open_reader(stk_instance *node)
{
    stk_reader_info info = {.size = sizeof info};

    if (!node->call->op->read)
        return STK_OK;
    node->call->op->describe_reader(node->state, &info);
    if (info.epoch_size < 1)
        return stk_fail(STK_ERROR_DATA, "the data set has no samples");
    if (node->call->op->advise)
        STK_TRY(stk_kept_samples_create(&node->kept));
    return stk_shard_order_init(&node->order, args_of(node->call), info.epoch_size);
}

void stk_describe_instance(const stk_instance *node, stk_reader_info *info)
{
    *info = (stk_reader_info){.size = sizeof *info};
    node->call->op->describe_reader(node->state, info);
    if (node->call->op->read)
        stk_shard_order_describe(&node->order, info);
}

/* Without a loader, the tickets are the turns of a mix. */
static stk_status find_turn(stk_workspace *ws, stk_turn *turn)
{
    stk_thread_context *context = ws->context;

    *turn = (stk_turn){0, (int64_t)stk_ticket(ws)};
    if (!ws->node->mixture)
        return STK_OK;
    if (!context->turns || context->turns->mixture != ws->node->mixture) {
        stk_free(context->turns);
        STK_TRY(stk_cursor_create(ws->node->mixture, &context->turns));
    }
    *turn = stk_turn_at(context->turns, turn->count);
    return STK_OK;
}

stk_status stk_sample_source(stk_workspace *ws, int *source)
{
    const stk_thread_context *context = ws->context;
    stk_turn turn = {0};

    if (!context->picks)
        STK_TRY(find_turn(ws, &turn));
    *source = context->picks ? context->picks[context->sample].source->id : turn.source;
    return STK_OK;
}

bool stk_sample_bucket(const stk_workspace *ws, int64_t *key)
{
    const stk_pick *pick = ws->context->picks ? &ws->context->picks[ws->context->sample] : NULL;

    if (!pick || pick->bucket < 0)
        return false;
    *key = pick->source->bucket_keys[pick->bucket];
    return true;
}

static stk_status give_outputs(stk_workspace *ws, const stk_batch *outputs)
{
    const stk_tensor *first = &outputs->samples[0].tensor;

    for (int i = 0; i < outputs->count; i++) {
        stk_sample_clear(&ws->outputs[i]);
        ws->outputs[i] = outputs->samples[i];
        ws->outputs[i].tensor.source = NULL;
        if (ws->outputs[i].counted)
            stk_buffer_retain(ws->outputs[i].owner);
    }
    if (first->source)
        STK_TRY(stk_set_source(ws, first->source, first->source_root));
    for (int i = 1; i < outputs->count && first->source; i++) {
        const char *source = outputs->samples[i].tensor.source;
        if (source && strcmp(source, first->source) != 0)
            STK_TRY(stk_set_output_source(ws, i, source));
    }
    return STK_OK;
}

static stk_status read_assigned(stk_workspace *ws, int64_t index)
{
    stk_batch *kept = NULL;

    if (ws->node->kept && !ws->context->reads_early)
        STK_TRY(stk_find_kept_sample(ws->node->kept, index, &kept));
    const stk_status status = kept ? give_outputs(ws, kept) : ws->op->read(ws, index);
    stk_batch_release(kept);
    return status;
}

stk_status stk_workspace_read(stk_workspace *ws)
{
    stk_turn turn;

    if (ws->context->picks)
        return read_assigned(ws, stk_assigned_index(ws));
    STK_TRY(find_turn(ws, &turn));
    return ws->op->read(ws, stk_shard_order_index(&ws->node->order, ws->key, stk_max_batch_size(ws),
                                                  (uint64_t)turn.count));
}

stk_status stk_lend_output(stk_workspace *ws, int index, const stk_tensor *view,
                           void (*release)(void *context), void *context)
{
    stk_buffer *owner = NULL;

    STK_TRY(stk_buffer_borrow(release, context, &owner));
    stk_sample_clear(&ws->outputs[index]);
    ws->outputs[index] = (stk_sample){.present = true, .counted = true, owner, *view};
    return STK_OK;
}

uint64_t stk_fingerprint(uint64_t fingerprint, const void *data, size_t bytes)
{
    return stk_hash_bytes(fingerprint, data, bytes);
}

const stk_storage *stk_node_storage(const stk_workspace *ws)
{
    return &ws->node->storage->retrying.storage;
}

stk_status stk_read_range(stk_workspace *ws, const char *path, int64_t size, int64_t offset,
                          void *to, int64_t bytes)
{
    return stk_open_files_read(&ws->node->storage->open_files, path, size, offset, to, bytes);
}
