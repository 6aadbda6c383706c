/* The order of a reader that no loader drives, which is DALI's: shards, epochs, shuffling and
 * padding. It is a pure function of a sample's ticket, so readers keep no position. */
#ifndef STK_ORDER_SHARDS_H
#define STK_ORDER_SHARDS_H

#include "order/blocks.h"

#include <pthread.h>
#include <stoker/reader.h>

typedef struct stk_shard_args {
    int64_t shard_id;
    int64_t num_shards;
    bool random_shuffle;
    bool shuffle_after_epoch;
    bool stick_to_shard;
    bool pad_last_batch;
} stk_shard_args;

static inline bool stk_shuffles(const stk_shard_args *args)
{
    return args->random_shuffle || args->shuffle_after_epoch;
}

typedef struct stk_shared_blocks {
    pthread_mutex_t lock;
    stk_blocks *blocks;
} stk_shared_blocks;

typedef struct stk_shard_order {
    stk_shard_args args;
    int64_t count;             /* of the whole data set */
    stk_shared_blocks *shared; /* if it shuffles by those; it does not own them */
} stk_shard_order;

stk_status stk_check_shard_args(const stk_shard_args *args);
stk_status stk_shard_order_init(stk_shard_order *order, const stk_shard_args *args, int64_t count);
void stk_shard_order_describe(const stk_shard_order *order, stk_reader_info *info);

/* The index in the data set that a ticket reads. Takes constant time and memory. */
int64_t stk_shard_order_index(const stk_shard_order *order, uint64_t key, int batch_size,
                              uint64_t ticket);

#endif
