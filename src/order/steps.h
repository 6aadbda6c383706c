/* Dealing an epoch out to the ranks, step by step. There are three ways:
 *
 * steps.c    in turns: a step takes the next places, and the ranks take consecutive runs of those
 * lanes.c    under blocks: each rank has a stretch of the epoch to itself
 * buckets.c  the samples wait by bucket until they fill a batch, and whole batches are dealt out */
#ifndef STK_ORDER_STEPS_H
#define STK_ORDER_STEPS_H

#include "order/epochs.h"

void stk_order_destroy(stk_order *order); /* all that it owns */
stk_status stk_new_block_list(int count, stk_blocks ***blocks);
void stk_free_block_list(stk_blocks **blocks, int count);
/* Takes `history` over, which may be NULL. Call it after any change of the order. */
void stk_order_set_history(stk_order *order, stk_history *history);

int stk_bucket_count(const stk_order *order); /* 0 without */
stk_cut stk_present_cut(const stk_order *order, int64_t place);
/* The cuts that lead to the present one in this epoch. There is at least one, in `*only`. */
const stk_cut *stk_cuts_of(const stk_order *order, int64_t epoch, stk_cut *only, int *count);

int64_t stk_count_steps(const stk_order *order, int64_t places); /* without buckets */
int64_t stk_steps_left(const stk_order *order, stk_position at);

/* Fills in the step at `*at`, and moves past it. Gives its size, or 0 at the end of the epoch. */
int stk_order_step(const stk_order *order, stk_position *at, stk_pick *picks);

/* How far a rank has come through the windows of one source. Start it with only `end`. */
typedef struct stk_window_walk {
    stk_position end; /* the last window is done with once this has been consumed */
    stk_slice places; /* with buckets: those that it spans */
} stk_window_walk;

/* For a source that has blocks. False at the end of the epoch. */
bool stk_next_window(const stk_order *order, int source, stk_window_walk *walk,
                     stk_block_window *window);

/* lanes.c */
int stk_lane_step(const stk_order *order, stk_position *at, stk_pick *picks);
bool stk_next_lane_window(const stk_order *order, int source, stk_position *at,
                          stk_block_window *window);

#endif
