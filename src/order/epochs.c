#include "order/epochs.h"

#include "base/arith.h"
#include "base/random.h"

/* Keeps the order's keys apart from those of a pipeline's nodes, which may have the same seed. */
#define ORDER_KEYS (UINT64_MAX - 1)

uint64_t stk_epoch_key(int64_t seed, int64_t epoch)
{
    return stk_derive_key(stk_derive_key((uint64_t)seed, ORDER_KEYS), (uint64_t)epoch);
}

int64_t stk_epoch_length(const stk_order *order)
{
    int64_t length = 0;

    for (int i = 0; i < order->source_count; i++)
        length += order->lengths[i];
    return length;
}

int64_t stk_count_steps(const stk_order *order, int64_t places)
{
    const int64_t per_step = (int64_t)order->batch_size * order->world_size;

    places = STK_MAX(places, 0);
    return order->last_batch == STK_LAST_BATCH_DROP ? places / per_step
                                                    : stk_ceil_div(places, per_step);
}

stk_pick stk_pick_index(const stk_order *order, int64_t index, stk_position at)
{
    int source = 0;

    while (index >= order->lengths[source])
        index -= order->lengths[source++];
    return (stk_pick){source, true, index, order->lengths[source],
                      .ticket = (uint64_t)at.epoch << STK_PLACE_BITS ^ (uint64_t)at.place};
}

int stk_order_step(const stk_order *order, stk_position *at, stk_pick *picks)
{
    const int64_t length = stk_epoch_length(order);
    const int64_t first = at->place + (int64_t)order->rank * order->batch_size;
    const int64_t own =
        order->last_batch == STK_LAST_BATCH_PAD ? order->batch_size : length - first;
    const int count = (int)STK_CLAMP(own, 1, order->batch_size);
    const uint64_t key = stk_epoch_key(order->seed, at->epoch);

    if (stk_count_steps(order, length - at->place) == 0)
        return 0;
    for (int i = 0; i < count; i++) {
        const uint64_t place = (uint64_t)((first + i) % length); /* Repeats start over. */
        const uint64_t index = order->shuffles ? stk_permute(key, (uint64_t)length, place) : place;
        picks[i] = stk_pick_index(order, (int64_t)index, (stk_position){at->epoch, first + i});
        picks[i].valid = first + i < length;
    }
    at->place += (int64_t)order->batch_size * order->world_size;
    return count;
}

int64_t stk_place_of(const stk_order *order, int64_t epoch, int64_t index)
{
    if (!order->shuffles || order->blocks)
        return index;
    return (int64_t)stk_unpermute(stk_epoch_key(order->seed, epoch),
                                  (uint64_t)stk_epoch_length(order), (uint64_t)index);
}

/* The next in a permutation that is the ticket's own. */
stk_pick stk_substitute_for(int64_t seed, stk_pick bad)
{
    const uint64_t key = stk_derive_key(stk_epoch_key(seed, -1), bad.ticket);
    const uint64_t length = (uint64_t)bad.length;
    const uint64_t next = (stk_unpermute(key, length, (uint64_t)bad.index) + 1) % length;

    bad.index = bad.near ? bad.near - 1 : (int64_t)stk_permute(key, length, next);
    bad.near = 0;
    bad.valid = false;
    return bad;
}
