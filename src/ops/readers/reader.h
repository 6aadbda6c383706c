/* The order in which a reader goes through its data set: shards, epochs, shuffling and padding.
 * It is a pure function of a sample's ticket, so readers keep no position and are re-entrant. */
#ifndef STK_OPS_READERS_READER_H
#define STK_OPS_READERS_READER_H

#include <stoker/op.h>

typedef struct stk_order_args {
    int64_t shard_id;
    int64_t num_shards;
    bool random_shuffle;
    bool shuffle_after_epoch;
    bool stick_to_shard;
    bool pad_last_batch;
} stk_order_args;

/* The arguments that all readers share, for STK_GROUP. */
extern const stk_param stk_order_params[];

typedef struct stk_order {
    stk_order_args args;
    int64_t count; /* of the whole data set */
} stk_order;

stk_status stk_order_check(const stk_order_args *args);                                 /* infer */
stk_status stk_order_init(stk_order *order, const stk_order_args *args, int64_t count); /* open */

/* The index in the data set that a ticket reads. Takes constant time and memory. */
int64_t stk_order_index(const stk_order *order, uint64_t key, int batch_size, uint64_t ticket);

/* Every reader's state starts with this. */
typedef struct stk_reader {
    stk_order order;
    uint64_t fingerprint; /* of the data set */
} stk_reader;

/* Every reader's `describe_reader`. */
void stk_reader_describe(const void *state, stk_reader_info *info);

/* Of a reader of files. */
#define STK_STORAGE_READER_TRAITS                                                                  \
    (STK_OP_LOADS | STK_OP_WAITS | STK_OP_IMPURE | STK_OP_RANDOM | STK_OP_OWN_MEMORY)

/* The index that the workspace's sample reads. This is the one that readers call. */
int64_t stk_reader_index(const stk_workspace *ws);

#endif
