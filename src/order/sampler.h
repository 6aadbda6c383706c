/* Steps from the program's own sampler, of single indices or of whole batches. */
#ifndef STK_ORDER_SAMPLER_H
#define STK_ORDER_SAMPLER_H

#include "order/steps.h"

typedef struct stk_sampler {
    const stk_loader_options *options; /* which has the callback */
    int64_t *indices;                  /* room for a batch */

    /* Zero these two when the callback starts over. */
    int64_t taken;
    bool is_exhausted;
} stk_sampler;

static inline bool stk_has_sampler(const stk_loader_options *options)
{
    return options->sampler || options->batch_sampler;
}

/* As stk_count_steps() and stk_order_step(). A sampler is one rank's, and is not shared out again.
 */
int64_t stk_count_sampled_steps(const stk_order *order, int64_t places);
stk_status stk_sampler_step(stk_sampler *sampler, const stk_order *order, stk_position *at,
                            stk_pick *picks, int *count);

#endif
