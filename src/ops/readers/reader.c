#include "ops/readers/reader.h"

#include "base/arith.h"
#include "base/random.h"

#include <inttypes.h>

/* The key of the permutations that all ranks and paired readers must agree on, whatever their
 * seeds. Any number would do. */
enum { COMMON_KEY = 524287 };

const stk_param stk_order_params[] = {
    STK_PARAM(INT, stk_order_args, shard_id, .max = INT32_MAX,
              .doc = "The shard to start with, from 0 to `num_shards` - 1."),
    STK_PARAM(INT, stk_order_args, num_shards, .value = 1, .min = 1, .max = INT32_MAX,
              .doc = "Number of parts that the data set is cut into, one for each rank. Their "
                     "sizes differ by one sample at most."),
    STK_PARAM(BOOL, stk_order_args, random_shuffle,
              .doc = "Reads each shard in a new order each epoch, chosen by the seed. The data "
                     "set is mixed once before it is cut, in the same way for every seed."),
    STK_PARAM(BOOL, stk_order_args, shuffle_after_epoch,
              .doc = "Mixes the whole data set before each epoch and then cuts it. Ignores the "
                     "seed, so that all readers agree. Excludes `random_shuffle` and "
                     "`stick_to_shard`."),
    STK_PARAM(BOOL, stk_order_args, stick_to_shard,
              .doc = "Reads the same shard in every epoch, instead of moving on to the next."),
    STK_PARAM(BOOL, stk_order_args, pad_last_batch,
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

stk_status stk_order_check(const stk_order_args *args)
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

stk_status stk_order_init(stk_order *order, const stk_order_args *args, int64_t count)
{
    if (count < args->num_shards)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "`num_shards` is %" PRId64 ", which is more than the number of samples, "
                        "%" PRId64,
                        args->num_shards, count);
    *order = (stk_order){.args = *args, .count = count};
    order->args.stick_to_shard |= args->shuffle_after_epoch;
    return STK_OK;
}

static int64_t longest_shard(const stk_order *order)
{
    return stk_ceil_div(order->count, order->args.num_shards);
}

static void describe_order(const stk_order *order, stk_reader_info *info)
{
    const stk_order_args *args = &order->args;

    info->epoch_size = order->count;
    info->epoch_size_padded =
        args->pad_last_batch ? longest_shard(order) * args->num_shards : order->count;
    info->num_shards = args->num_shards;
    info->shard_id = args->shard_id;
    info->pad_last_batch = args->pad_last_batch;
    info->stick_to_shard = args->stick_to_shard;
    info->shuffles = order->args.random_shuffle || order->args.shuffle_after_epoch;
}

__extension__ typedef unsigned __int128 uint128;

static uint64_t shard_start(const stk_order *order, uint64_t shard)
{
    return (uint64_t)((uint128)shard * (uint64_t)order->count / (uint64_t)order->args.num_shards);
}

static uint64_t shard_size(const stk_order *order, uint64_t shard)
{
    return shard_start(order, shard + 1) - shard_start(order, shard);
}

/* The last shard that starts at or before `index`. */
static uint64_t shard_holding(const stk_order *order, uint64_t index)
{
    return (uint64_t)(((uint128)(index + 1) * (uint64_t)order->args.num_shards - 1) /
                      (uint64_t)order->count);
}

/* Where a ticket falls, before any shuffling. An epoch is one pass over one shard. */
typedef struct {
    uint64_t epoch, shard, place;
} position;

static position locate_padded(const stk_order *order, int batch_size, uint64_t ticket)
{
    const stk_order_args *args = &order->args;
    const uint64_t length = stk_align_up((size_t)longest_shard(order), (size_t)batch_size);
    const uint64_t epoch = ticket / length, moves = args->stick_to_shard ? 0 : epoch;
    const uint64_t shard = ((uint64_t)args->shard_id + moves) % (uint64_t)args->num_shards;
    const uint64_t last = shard_size(order, shard) - 1;

    return (position){epoch, shard, STK_MIN(ticket % length, last)};
}

static position locate_in_own_shard(const stk_order *order, uint64_t ticket)
{
    const uint64_t shard = (uint64_t)order->args.shard_id, size = shard_size(order, shard);

    return (position){ticket / size, shard, ticket % size};
}

/* Going from shard to shard is going round the whole data set. */
static position locate_rotating(const stk_order *order, uint64_t ticket)
{
    const uint64_t first = (uint64_t)order->args.shard_id, count = (uint64_t)order->count;
    const uint64_t distance = shard_start(order, first) + ticket, index = distance % count;
    const uint64_t shard = shard_holding(order, index);
    const uint64_t epoch = distance / count * (uint64_t)order->args.num_shards + shard - first;

    return (position){epoch, shard, index - shard_start(order, shard)};
}

static uint64_t index_at(const stk_order *order, uint64_t key, position at)
{
    const uint64_t start = shard_start(order, at.shard), count = (uint64_t)order->count;

    if (order->args.shuffle_after_epoch)
        return stk_permute(stk_derive_key(COMMON_KEY, at.epoch), count, start + at.place);
    if (!order->args.random_shuffle)
        return start + at.place;

    const uint64_t epoch_key = stk_derive_key(stk_derive_key(key, at.shard), at.epoch);
    const uint64_t index = start + stk_permute(epoch_key, shard_size(order, at.shard), at.place);
    /* Data sets are often sorted by class, and no shard should get only a few of those. */
    return order->args.num_shards > 1 ? stk_permute(COMMON_KEY, count, index) : index;
}

static position locate(const stk_order *order, int batch_size, uint64_t ticket)
{
    if (order->args.pad_last_batch)
        return locate_padded(order, batch_size, ticket);
    if (order->args.stick_to_shard)
        return locate_in_own_shard(order, ticket);
    return locate_rotating(order, ticket);
}

int64_t stk_order_index(const stk_order *order, uint64_t key, int batch_size, uint64_t ticket)
{
    return (int64_t)index_at(order, key, locate(order, batch_size, ticket));
}

void stk_reader_describe(const void *state, stk_reader_info *info)
{
    const stk_reader *reader = state;

    describe_order(&reader->order, info);
    info->fingerprint = reader->fingerprint;
}

int64_t stk_reader_index(const stk_workspace *ws)
{
    const stk_reader *reader = stk_state(ws);

    if (stk_assigned_index(ws) >= 0)
        return stk_assigned_index(ws);
    return stk_order_index(&reader->order, stk_key(ws), stk_max_batch_size(ws), stk_ticket(ws));
}
