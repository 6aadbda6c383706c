/* A loader's order: which sample stands at each place of each epoch.
 *
 * An epoch is a list of samples, and a sample's *place* is its position in that list. The places of
 * all epochs, one after another, are the turns of a mixture of sources. Each source goes through
 * all of its samples in a *pass*, and then begins the next; if it is alone, a pass is an epoch.
 * Everything here is a pure function, and what is written only saves time. steps.h deals the list
 * out to the ranks. */
#ifndef STK_ORDER_EPOCHS_H
#define STK_ORDER_EPOCHS_H

#include "order/blocks.h"
#include "order/history.h"
#include "order/mixture.h"
#include "order/pick.h"

enum { STK_PLACE_BITS = 40, STK_MAX_EPOCHS = 1 << (64 - STK_PLACE_BITS) };

/* With a sampler, `place` counts this rank's samples only. With buckets, it counts batches. */
typedef struct stk_position {
    int64_t epoch, place;
} stk_position;

typedef struct stk_order {
    bool shuffles;
    int64_t seed;
    int rank, world_size, batch_size;
    stk_last_batch last_batch;

    /* It owns the rest. */
    stk_sources *sources;
    int64_t length; /* of an epoch */
    stk_mixture *mixture;
    struct {
        stk_mixture_cursor *picks, *windows, *lane_begin, *lane_end;
    } cursors;
    struct stk_pass_key {
        int64_t seed, pass;
        uint64_t key;
    } * last_keys; /* for each source */

    /* These may be NULL. */
    stk_blocks **blocks; /* for each source; NULL for one that is shuffled in full */
    struct stk_buckets *buckets;
    stk_history *history; /* of the one epoch that was resumed */
} stk_order;

/* Once it has sources. By default, their lengths are the weights, and their sum is an epoch. */
stk_status stk_order_mix(stk_order *order, const int64_t *weights_or_null, int64_t length_or_zero);

/* Whether each epoch is one pass over all the samples of one source. */
static inline bool stk_is_one_whole_source(const stk_order *order)
{
    const stk_sources *sources = order->sources;
    return sources->count == 1 && !sources->selected && order->length == sources->length;
}

static inline uint64_t stk_ticket_of(stk_position at)
{
    return (uint64_t)at.epoch << STK_PLACE_BITS ^ (uint64_t)at.place;
}

stk_pick stk_pick_at(const stk_order *order, stk_position at);
/* The same sample once more, as padding. `excess` tells it from the epoch's other repeats. */
stk_pick stk_repeat(const stk_order *order, stk_pick pick, int64_t epoch, int64_t excess);
/* Where a sample first stands in an epoch. False if it does not. */
bool stk_find_pick(const stk_order *order, int64_t epoch, const stk_source *source, int64_t index,
                   stk_pick *pick);

/* The window of a source's first sample at or after `at`. Gives the places from that sample to the
 * window's last, which are none if the epoch ends before. */
stk_slice stk_window_after(const stk_order *order, int source, stk_position at,
                           stk_block_window *window);

#endif
