/* Making orders without a loader. */
#ifndef STK_TESTS_ORDERS_H
#define STK_TESTS_ORDERS_H

#include "testing.h"

#include "order/steps.h"

/* Gives an order sources of these lengths, each of which is gone through once in an epoch. */
static inline void give_sources(stk_order *order, const int64_t *lengths, int count)
{
    assert_ok(stk_sources_create(lengths, count, &(stk_loader_options){0}, &order->sources));
    assert_ok(stk_order_mix(order, NULL, 0));
}

static inline void give_blocks(stk_order *order, int source, stk_block_source blocks,
                               stk_block_shape shape)
{
    const stk_source *samples = &order->sources->at[source];

    if (!order->blocks)
        assert_ok(stk_new_block_list(order->sources->count, &order->blocks));
    assert_ok(stk_blocks_create(blocks, shape, samples->selected, samples->length,
                                &order->blocks[source]));
}

/* Goes on at `at` from where `earlier` was stopped. */
static inline void resume_from(stk_order *order, const stk_order *earlier, stk_position at)
{
    stk_history *history = NULL;
    stk_cut only;
    int count = 0;
    const stk_cut *cuts = stk_cuts_of(earlier, at.epoch, &only, &count);

    assert_ok(stk_history_create(at.epoch, cuts, count, stk_present_cut(order, at.place),
                                 stk_bucket_count(order), &history));
    stk_order_set_history(order, history);
}

enum { MOST_SHARDS = 40 };

/* Shards whose samples are stored from the last index to the first. */
typedef struct {
    int64_t ends[MOST_SHARDS], length;
    stk_block_shape shape;
} shard_list;

static inline int64_t shard_end(const void *state, int64_t position)
{
    const int64_t *end = ((const shard_list *)state)->ends;

    while (*end <= position)
        end++;
    return *end;
}

static inline int64_t reversed(const void *state, int64_t position)
{
    return ((const shard_list *)state)->length - 1 - position;
}

static inline shard_list random_shards(stk_random *random, int64_t longest_shard)
{
    const int64_t run = 1 << random_between(random, 0, 4);
    const int64_t longest = random_between(random, 1, longest_shard);
    shard_list data = {
        .shape = {run * random_between(random, 0, 3), run, random_between(random, 1, 9)}};

    for (int64_t i = 0, count = random_between(random, 1, MOST_SHARDS); i < count; i++)
        data.ends[i] = data.length += random_between(random, 1, longest);
    return data;
}

static inline stk_block_source blocks_of(const shard_list *data)
{
    return (stk_block_source){data, data->length, shard_end, reversed};
}

static inline bool is_in_window(const stk_blocks *blocks, const stk_block_window *window,
                                int64_t index)
{
    const int64_t position = reversed(blocks->source.state, index);

    for (int i = 0; i < window->count; i++) {
        const stk_slice slice = stk_stored_slice(blocks, window->slices[i]);
        if (position >= slice.begin && position < slice.end)
            return true;
    }
    return false;
}

#endif
