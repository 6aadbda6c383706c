/* Batches of one bucket each.
 *
 * The samples of an epoch, in their order, wait by bucket until they fill a batch; what is left at
 * the end makes short ones. Ranks take those batches in turns, or under blocks in equal stretches.
 * After a cut, the samples that are left make batches again. All ranks work this out for the whole
 * epoch, and each keeps its own part. */
#ifndef STK_ORDER_BUCKETS_H
#define STK_ORDER_BUCKETS_H

#include "order/steps.h"

/* A rank's batches of one epoch, since its last cut. */
typedef struct stk_batch_list {
    int64_t epoch; /* or -1 */
    int64_t first_place;
    int32_t steps, batch_count, sample_count; /* It may have one batch fewer than steps. */
    struct stk_listed_batch {
        int32_t first_sample, count;
        int32_t last_place; /* where it became whole; the epoch's length if it is short */
    } * batches;
    struct stk_listed_sample {
        int32_t place;
        int32_t next; /* of its batch */
    } * samples;      /* from the last place to the first */
} stk_batch_list;

typedef struct stk_buckets {
    int count;
    int32_t *batch_sizes;
    stk_batch_list lists[2]; /* of an even and an odd epoch */

    /* Room for making a list, so that this cannot fail. */
    int32_t *bucket_at; /* by place */
    struct stk_open_batch {
        int32_t missing, step;
    } * open; /* by bucket */
} stk_buckets;

/* Once the order has its length. `batch_sizes` may be NULL. */
stk_status stk_buckets_create(const stk_order *order, int count, const int32_t *batch_sizes,
                              stk_buckets **buckets);
void stk_buckets_destroy(stk_buckets *buckets);
void stk_forget_batches(stk_buckets *buckets);

/* bucket_list.c */
const stk_batch_list *stk_list_batches(const stk_order *order, int64_t epoch);

/* As their namesakes in steps.h. */
int64_t stk_bucket_steps_left(const stk_order *order, stk_position at);
int stk_bucket_step(const stk_order *order, stk_position *at, stk_pick *picks);
bool stk_next_bucket_window(const stk_order *order, int source, stk_window_walk *walk,
                            stk_block_window *window);

/* Calls `visit` for the rank's samples in the walk's last window. */
void stk_visit_window(const stk_order *order, int source, const stk_window_walk *walk,
                      void (*visit)(const void *context, const stk_pick *pick),
                      const void *context);

#endif
