/* Draws beyond those of <stoker/op.h>. */
#ifndef STK_OPS_COMMON_RANDOM_H
#define STK_OPS_COMMON_RANDOM_H

#include <stoker/op.h>

static inline double stk_random_between(stk_random *random, double low, double high)
{
    return low + stk_random_uniform(random) * (high - low);
}

#endif
