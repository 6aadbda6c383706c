/* A loader's order: which samples a rank gets in each step of each epoch.
 *
 * An epoch is a list of all the samples of all sources, and a sample's *place* is its position in
 * that list. Everything here is a pure function, so a position is two numbers. */
#ifndef STK_ORDER_EPOCHS_H
#define STK_ORDER_EPOCHS_H

#include <stoker/loader.h>

enum { STK_PLACE_BITS = 40, STK_MAX_EPOCHS = 1 << (64 - STK_PLACE_BITS) };

/* One sample of a step. */
typedef struct stk_pick {
    int source;
    bool valid;     /* false for a repeat or a substitute */
    int64_t index;  /* in its source, */
    int64_t length; /* which has this many */
    uint64_t ticket;
    int64_t near; /* one more than the index of a substitute that is read anyway; or 0 */
} stk_pick;

/* With a sampler, `place` counts this rank's samples only. */
typedef struct stk_position {
    int64_t epoch, place;
} stk_position;

typedef struct stk_order {
    const int64_t *lengths; /* of the sources */
    int source_count;
    bool shuffles;
    int64_t seed;
    int rank, world_size, batch_size;
    stk_last_batch last_batch;
    struct stk_blocks *blocks; /* if it shuffles by those; see blocks.h */
} stk_order;

uint64_t stk_epoch_key(int64_t seed, int64_t epoch);
int64_t stk_epoch_length(const stk_order *order);
/* How many steps this many places make. */
int64_t stk_count_steps(const stk_order *order, int64_t places);

/* Fills in the step at `*at`, and moves past it. Gives its size, or 0 at the end of the epoch. */
int stk_order_step(const stk_order *order, stk_position *at, stk_pick *picks);

/* The sample at `index` of all sources in a row, with the ticket of that position. */
stk_pick stk_pick_index(const stk_order *order, int64_t index, stk_position at);
/* The place of that sample's ticket in an epoch. */
int64_t stk_place_of(const stk_order *order, int64_t epoch, int64_t index);

/* What takes the place of a bad sample, from the same source. Repeating it comes to every index. */
stk_pick stk_substitute_for(int64_t seed, stk_pick bad);

#endif
