#include "order/shards.h"

#include "base/arith.h"
#include "base/random.h"
#include "order/shares.h"

#include <inttypes.h>
#include <string.h>

/* The key of the permutations that all ranks and paired readers must agree on, whatever their
 * seeds. Any number would do. */
enum { COMMON_KEY = 524287 };

stk_status stk_check_shard_args(const stk_shard_args *args)
{
    if (args->shard_id >= args->num_shards)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "`shard_id` must be below `num_shards`, which is %" PRId64
                        ", but is %" PRId64,
                        args->num_shards, args->shard_id);
    if (args->shuffle_after_epoch && (args->random_shuffle || args->stick_to_shard))
        return stk_fail(STK_ERROR_ARGUMENT, "`shuffle_after_epoch` cannot be combined with `%s`",
                        args->random_shuffle ? "random_shuffle" : "stick_to_shard");
    return STK_OK;
}

stk_status stk_shard_order_init(stk_shard_order *order, const stk_shard_args *args, int64_t count)
{
    if (count < args->num_shards)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "`num_shards` is %" PRId64 ", which is more than the number of samples, "
                        "%" PRId64,
                        args->num_shards, count);
    if (args->pad_last_batch && count - 1 > INT64_MAX - args->num_shards)
        return stk_fail(STK_ERROR_ARGUMENT, "%" PRId64 " samples are too many to pad", count);
    *order = (stk_shard_order){.args = *args, .count = count};
    order->args.stick_to_shard |= args->shuffle_after_epoch;
    return STK_OK;
}

static int64_t longest_shard(const stk_shard_order *order)
{
    return stk_ceil_div(order->count, order->args.num_shards);
}

void stk_shard_order_describe(const stk_shard_order *order, stk_reader_info *info)
{
    const stk_shard_args *args = &order->args;

    info->epoch_size = order->count;
    info->epoch_size_padded =
        args->pad_last_batch ? longest_shard(order) * args->num_shards : order->count;
    info->num_shards = args->num_shards;
    info->shard_id = args->shard_id;
    info->pad_last_batch = args->pad_last_batch;
    info->stick_to_shard = args->stick_to_shard;
    info->shuffles = stk_shuffles(args);
}

static uint64_t shard_start(const stk_shard_order *order, uint64_t shard)
{
    return (uint64_t)stk_share_start(order->count, order->args.num_shards, (int64_t)shard);
}

static uint64_t shard_size(const stk_shard_order *order, uint64_t shard)
{
    return shard_start(order, shard + 1) - shard_start(order, shard);
}

/* Where a ticket falls, before any shuffling. An epoch is one pass over one shard. */
typedef struct {
    uint64_t epoch, shard, place;
} position;

static position locate_padded(const stk_shard_order *order, int batch_size, uint64_t ticket)
{
    const stk_shard_args *args = &order->args;
    const uint64_t length = stk_align_up((size_t)longest_shard(order), (size_t)batch_size);
    const uint64_t epoch = ticket / length, moves = args->stick_to_shard ? 0 : epoch;
    const uint64_t shard = ((uint64_t)args->shard_id + moves) % (uint64_t)args->num_shards;
    const uint64_t last = shard_size(order, shard) - 1;

    return (position){epoch, shard, STK_MIN(ticket % length, last)};
}

static position locate_in_own_shard(const stk_shard_order *order, uint64_t ticket)
{
    const uint64_t shard = (uint64_t)order->args.shard_id, size = shard_size(order, shard);

    return (position){ticket / size, shard, ticket % size};
}

/* Going from shard to shard is going round the whole data set. */
static position locate_rotating(const stk_shard_order *order, uint64_t ticket)
{
    const uint64_t first = (uint64_t)order->args.shard_id, count = (uint64_t)order->count;
    const uint64_t distance = shard_start(order, first) + ticket, index = distance % count;
    const uint64_t shard =
        (uint64_t)stk_share_holding(order->count, order->args.num_shards, (int64_t)index);
    const uint64_t epoch = distance / count * (uint64_t)order->args.num_shards + shard - first;

    return (position){epoch, shard, index - shard_start(order, shard)};
}

/* A shard is a lane. All must cut the same row, and a reader that keeps its shard the same one in
 * every epoch. */
static uint64_t index_in_blocks(const stk_shard_order *order, uint64_t key, position at)
{
    const stk_shard_args *args = &order->args;
    const uint64_t common = stk_derive_key(COMMON_KEY, at.epoch);
    const uint64_t own = args->random_shuffle ? stk_derive_key(key, at.epoch) : common;
    const uint64_t of_all = args->random_shuffle && args->stick_to_shard ? COMMON_KEY : common;
    const stk_lane lane = {
        args->num_shards > 1 ? of_all : own,
        own,
        {(int64_t)shard_start(order, at.shard), (int64_t)shard_start(order, at.shard + 1)}};

    pthread_mutex_lock(&order->shared->lock);
    const int64_t index =
        stk_block_sample(order->shared->blocks, lane, lane.places.begin + (int64_t)at.place);
    pthread_mutex_unlock(&order->shared->lock);
    return (uint64_t)index;
}

static uint64_t index_at(const stk_shard_order *order, uint64_t key, position at)
{
    const uint64_t start = shard_start(order, at.shard), count = (uint64_t)order->count;

    if (order->shared)
        return index_in_blocks(order, key, at);
    if (order->args.shuffle_after_epoch)
        return stk_permute(stk_derive_key(COMMON_KEY, at.epoch), count, start + at.place);
    if (!order->args.random_shuffle)
        return start + at.place;

    const uint64_t epoch_key = stk_derive_key(stk_derive_key(key, at.shard), at.epoch);
    const uint64_t index = start + stk_permute(epoch_key, shard_size(order, at.shard), at.place);
    /* Data sets are often sorted by class, and no shard should get only a few of those. */
    return order->args.num_shards > 1 ? stk_permute(COMMON_KEY, count, index) : index;
}

static position locate(const stk_shard_order *order, int batch_size, uint64_t ticket)
{
    if (order->args.pad_last_batch)
        return locate_padded(order, batch_size, ticket);
    if (order->args.stick_to_shard)
        return locate_in_own_shard(order, ticket);
    return locate_rotating(order, ticket);
}

int64_t stk_shard_order_index(const stk_shard_order *order, uint64_t key, int batch_size,
                              uint64_t ticket)
{
    return (int64_t)index_at(order, key, locate(order, batch_size, ticket));
}

/* DALI's iterators. */

int64_t stk_shard_size(const stk_reader_info *reader, int64_t shard)
{
    const stk_shard_order order = {{.num_shards = reader->num_shards}, .count = reader->epoch_size};
    const int64_t count = reader->num_shards;

    return (int64_t)shard_size(&order, (uint64_t)((shard % count + count) % count));
}

static int64_t samples_due(const stk_reader_info *reader, int64_t rotations, const int64_t *ahead,
                           int64_t shard)
{
    return stk_shard_size(reader, shard - rotations) - ahead[shard];
}

static int64_t most_due(const stk_reader_info *reader, int64_t rotations, const int64_t *ahead)
{
    int64_t most = INT64_MIN;

    for (int64_t shard = 0; shard < reader->num_shards; shard++)
        most = STK_MAX(most, samples_due(reader, rotations, ahead, shard));
    return most;
}

int64_t stk_carry_over(const stk_reader_info *reader, int64_t read, int64_t *rotations,
                       int64_t *ahead)
{
    for (int64_t shard = 0; shard < reader->num_shards; shard++)
        ahead[shard] = read - samples_due(reader, *rotations, ahead, shard);
    *rotations += !reader->stick_to_shard;
    if (most_due(reader, *rotations, ahead) <= 0) { /* They have read the whole next epoch too. */
        memset(ahead, 0, (size_t)reader->num_shards * sizeof *ahead);
        ++*rotations;
    }
    return most_due(reader, *rotations, ahead);
}
