#include "order/steps.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "order/buckets.h"

stk_status stk_new_block_list(int count, stk_blocks ***blocks)
{
    *blocks = (stk_blocks **)stk_calloc((size_t)count, sizeof(stk_blocks *));
    return *blocks ? STK_OK : STK_ERROR_MEMORY;
}

void stk_free_block_list(stk_blocks **blocks, int count)
{
    for (int i = 0; blocks && i < count; i++)
        stk_blocks_destroy(blocks[i]);
    stk_free((void *)blocks);
}

void stk_order_destroy(stk_order *order)
{
    stk_free_block_list(order->blocks, order->sources ? order->sources->count : 0);
    stk_buckets_destroy(order->buckets);
    stk_free(order->history);
    stk_free(order->cursors.picks);
    stk_free(order->cursors.windows);
    stk_free(order->cursors.lane_begin);
    stk_free(order->cursors.lane_end);
    stk_free(order->last_keys);
    stk_free(order->mixture);
    stk_sources_release(order->sources);
}

void stk_order_set_history(stk_order *order, stk_history *history)
{
    stk_free(order->history);
    order->history = history;
    if (order->buckets)
        stk_forget_batches(order->buckets);
}

int stk_bucket_count(const stk_order *order)
{
    return order->buckets ? order->buckets->count : 0;
}

stk_cut stk_present_cut(const stk_order *order, int64_t place)
{
    const stk_buckets *buckets = order->buckets;

    return (stk_cut){place, order->world_size, buckets && order->last_batch == STK_LAST_BATCH_DROP,
                     buckets ? buckets->batch_sizes : NULL};
}

const stk_cut *stk_cuts_of(const stk_order *order, int64_t epoch, stk_cut *only, int *count)
{
    const bool is_resumed = order->history && order->history->epoch == epoch;

    *only = stk_present_cut(order, 0);
    *count = is_resumed ? order->history->count : 1;
    return is_resumed ? order->history->cuts : only;
}

int64_t stk_count_steps(const stk_order *order, int64_t places)
{
    const int64_t per_step = (int64_t)order->batch_size * order->world_size;

    places = STK_MAX(places, 0);
    return order->last_batch == STK_LAST_BATCH_DROP ? places / per_step
                                                    : stk_ceil_div(places, per_step);
}

int64_t stk_steps_left(const stk_order *order, stk_position at)
{
    return order->buckets ? stk_bucket_steps_left(order, at)
                          : stk_count_steps(order, order->length - at.place);
}

static int step_in_turns(const stk_order *order, stk_position *at, stk_pick *picks)
{
    const int64_t length = order->length;
    const int64_t first = at->place + (int64_t)order->rank * order->batch_size;
    const int64_t own =
        order->last_batch == STK_LAST_BATCH_PAD ? order->batch_size : length - first;
    const int count = (int)STK_CLAMP(own, 1, order->batch_size);

    for (int i = 0; i < count; i++) { /* Repeats start over. */
        picks[i] = stk_pick_at(order, (stk_position){at->epoch, (first + i) % length});
        if (first + i >= length)
            picks[i] = stk_repeat(order, picks[i], at->epoch, first + i - length);
    }
    at->place += (int64_t)order->batch_size * order->world_size;
    return count;
}

int stk_order_step(const stk_order *order, stk_position *at, stk_pick *picks)
{
    if (stk_steps_left(order, *at) == 0)
        return 0;
    if (order->buckets)
        return stk_bucket_step(order, at, picks);
    return order->blocks ? stk_lane_step(order, at, picks) : step_in_turns(order, at, picks);
}

bool stk_next_window(const stk_order *order, int source, stk_window_walk *walk,
                     stk_block_window *window)
{
    if (order->mixture->weights[source] == 0)
        return false;
    return order->buckets ? stk_next_bucket_window(order, source, walk, window)
                          : stk_next_lane_window(order, source, &walk->end, window);
}
