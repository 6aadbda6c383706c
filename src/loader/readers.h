/* Whether a pipeline's readers go together. */
#ifndef STK_LOADER_READERS_H
#define STK_LOADER_READERS_H

#include "exec/pipeline.h"
#include "order/blocks.h"

typedef struct stk_readers {
    int64_t length;
    bool shuffles;                    /* any of them */
    const stk_instance *seeded;       /* one that has a seed of its own, or NULL */
    const stk_instance *needs_blocks; /* likewise */
    int64_t sample_bytes;             /* of all together */

    /* Of the first that has blocks; or zeros. */
    stk_block_source blocks;
    stk_reader_info block_info;
} stk_readers;

/* Fails unless a loader can drive them all. */
stk_status stk_describe_readers(const stk_plan *plan, stk_readers *readers);

/* Warns that this reader is slow under a full shuffle. */
void stk_suggest_blocks(const stk_plan *plan, const stk_instance *reader);

/* For a pipeline that runs without a loader: warns, once, of two readers that look like a pair and
 * shuffle in different ways, and of one that shuffles what it should read by blocks. */
void stk_check_readers_in_step(stk_pipeline *pipeline);

#endif
