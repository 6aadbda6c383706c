/* A reader's outputs for samples that were read early, while their blocks were at hand, and that
 * wait for their bucket to fill. Any thread may call these. */
#ifndef STK_WORKSPACE_KEPT_SAMPLES_H
#define STK_WORKSPACE_KEPT_SAMPLES_H

#include "tensor/batch.h"

typedef struct stk_kept_samples stk_kept_samples;

stk_status stk_kept_samples_create(stk_kept_samples **kept);
void stk_kept_samples_destroy(stk_kept_samples *kept); /* accepts NULL */
void stk_clear_kept_samples(stk_kept_samples *kept);

/* A sample is kept only if it is expected, and it no longer is once it has been asked for. So an
 * early read that comes too late leaves nothing behind. */
stk_status stk_expect_sample(stk_kept_samples *kept, int64_t index);
bool stk_is_expected(stk_kept_samples *kept, int64_t index);
void stk_keep_sample(stk_kept_samples *kept, int64_t index,
                     stk_batch *outputs);                               /* takes them over */
stk_batch *stk_take_kept_sample(stk_kept_samples *kept, int64_t index); /* or NULL */

#endif
