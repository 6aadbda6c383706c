/* Writing a reader: an operator that gives the samples of a data set by their indices.
 *
 * The engine chooses the indices, so every reader can shuffle, shard, resume, run under a loader
 * and be read ahead. Beside `open` and `close`, the descriptor has:
 *
 *     .params           with STK_READER_PARAMS(args, field), for a field of type stk_reader_args
 *     .traits           STK_READER_TRAITS
 *     .describe_reader  sets `epoch_size` to the number of samples, and `fingerprint`
 *     .read             makes the outputs of one sample; on many threads at once, in any order
 *     .block_end        optional: tells which samples lie together
 *
 * examples/plugins/records has a whole one. */
#ifndef STOKER_READER_H
#define STOKER_READER_H

#include <stoker/op.h>
#include <stoker/storage.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Room for the arguments that all readers take: random_shuffle, num_shards and the rest. Only the
 * engine reads it. */
typedef struct stk_reader_args {
    int64_t reserved[16];
} stk_reader_args;

STK_API extern const stk_param stk_reader_params[];
#define STK_READER_PARAMS(args, field) STK_GROUP(args, field, stk_reader_params)

/* Leave out STK_OP_WAITS if the samples are in memory. */
#define STK_READER_TRAITS                                                                          \
    (STK_OP_LOADS | STK_OP_WAITS | STK_OP_IMPURE | STK_OP_RANDOM | STK_OP_OWN_MEMORY)

/* Adds bytes to a fingerprint, which starts at STK_EMPTY_FINGERPRINT. Saved states hold it, so give
 * it what identifies the samples, and not where they are kept. It is the same in every version. */
STK_API uint64_t stk_fingerprint(uint64_t fingerprint, const void *data, size_t bytes);
#define STK_EMPTY_FINGERPRINT UINT64_C(0xCBF29CE484222325)

/* Makes an output `view`, which lies in memory of the reader's, such as a cache. `release` is
 * called once, on any thread, when that is no longer read or if this fails. It must not block. */
STK_API stk_status stk_lend_output(stk_workspace *ws, int index, const stk_tensor *view,
                                   void (*release)(void *context), void *context);

/* For counting epochs over readers that shard by themselves, as DALI's iterators do. */

/* The samples in a shard. Its number is taken modulo `num_shards`. */
STK_API int64_t stk_shard_size(const stk_reader_info *reader, int64_t shard);

/* Ends an epoch in which each shard's reader gave `read` samples, and so may have run on into the
 * next. `ahead` has how far, for each shard, and `rotations` how often the shards have moved on;
 * both start at 0. Gives the most samples that any reader has left in its new epoch. */
STK_API int64_t stk_carry_over(const stk_reader_info *reader, int64_t read, int64_t *rotations,
                               int64_t *ahead);

#ifdef __cplusplus
}
#endif
#endif
