/* How an epoch was dealt out before it was resumed. Blocks and buckets need that to tell which
 * samples are left; for other orders, the place says it all. */
#ifndef STK_ORDER_HISTORY_H
#define STK_ORDER_HISTORY_H

#include <stoker/types.h>

/* From this place of the epoch on, there were this many ranks. */
typedef struct stk_cut {
    int64_t place, world_size;
    /* Only with buckets. */
    bool drops;
    const int32_t *batch_sizes;
} stk_cut;

typedef struct stk_history {
    int64_t epoch;
    int count;
    stk_cut cuts[]; /* The last is the present one. Their batch sizes follow. */
} stk_history;

/* Of `cuts` and then `present`. Fails unless they can have led to its place. Free it with
 * stk_free(). */
stk_status stk_history_create(int64_t epoch, const stk_cut *cuts, int count, stk_cut present,
                              int bucket_count, stk_history **history);

#endif
