/* A reader's outputs for samples that were read early, while their blocks were at hand, and that
 * wait for their bucket to fill. Any thread may call these. */
#ifndef STK_WORKSPACE_KEPT_SAMPLES_H
#define STK_WORKSPACE_KEPT_SAMPLES_H

#include "tensor/batch.h"

typedef struct stk_kept_samples stk_kept_samples;

stk_status stk_kept_samples_create(stk_kept_samples **kept);
void stk_kept_samples_destroy(stk_kept_samples *kept); /* accepts NULL */
void stk_clear_kept_samples(stk_kept_samples *kept);

/* At most one of these is set. */
typedef struct stk_kept_sample {
    stk_batch *outputs;
    const stk_error *error;
} stk_kept_sample;

/* A sample is kept only while it is expected, which is until it has been dropped as many times. So
 * an early read that comes too late leaves nothing behind. */
stk_status stk_expect_sample(stk_kept_samples *kept, int64_t index);
void stk_drop_sample(stk_kept_samples *kept, int64_t index);
bool stk_is_awaited(stk_kept_samples *kept, int64_t index); /* expected, and not yet there */
void stk_keep_sample(stk_kept_samples *kept, int64_t index,
                     stk_kept_sample sample); /* takes it over */

/* Fails with its error, or gives a reference to its outputs, or NULL. */
stk_status stk_find_kept_sample(stk_kept_samples *kept, int64_t index, stk_batch **outputs);

#endif
