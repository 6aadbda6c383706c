/* Whether a pipeline's readers go together. */
#ifndef STK_LOADER_READERS_H
#define STK_LOADER_READERS_H

#include "exec/pipeline.h"

typedef struct stk_readers {
    int64_t length;
    bool shuffles;              /* any of them */
    const stk_instance *seeded; /* one that has a seed of its own, or NULL */
} stk_readers;

/* Fails unless a loader can drive them all. */
stk_status stk_describe_readers(const stk_plan *plan, stk_readers *readers);

/* For a pipeline that runs without a loader: warns, once, of two readers that look like a pair and
 * shuffle in different ways. */
void stk_check_readers_in_step(stk_pipeline *pipeline);

#endif
