/* Whether a pipeline's readers go together. */
#ifndef STK_LOADER_READERS_H
#define STK_LOADER_READERS_H

#include "exec/pipeline.h"
#include "order/blocks.h"

/* The readers of one source, which are read in step. */
typedef struct stk_source_readers {
    const stk_instance *needs_blocks; /* one that does, or NULL */
    bool only_blocks;                 /* any of them */
    int64_t sample_bytes;             /* of all together */

    /* Of the one that needs its blocks most; or zeros. */
    stk_block_source blocks;
    stk_reader_info block_info;
} stk_source_readers;

typedef struct stk_readers {
    bool shuffles;               /* any of them */
    const stk_instance *seeded;  /* one that has a seed of its own, or NULL */
    stk_source_readers *sources; /* for the caller to free, even after a failure */
} stk_readers;

/* Fails unless a loader can drive them all. */
stk_status stk_describe_readers(const stk_plan *plan, stk_readers *readers);

/* Warns that this reader is slow under a full shuffle. */
void stk_suggest_blocks(const stk_plan *plan, const stk_instance *reader);

/* For a pipeline that runs without a loader: warns, once, of two readers that look like a pair and
 * shuffle in different ways, and of one that shuffles what it should read by blocks. */
void stk_check_readers_in_step(stk_pipeline *pipeline);

#endif
