#include "kernels/audio/preemphasis.h"

static void filter_floats(stk_preemphasis filter, float *restrict to, const float *restrict from)
{
    to[0] = from[0] - filter.coefficient * (filter.border < 0 ? 0 : from[filter.border]);
    for (int64_t i = 1; i < filter.length; i++)
        to[i] = from[i] - filter.coefficient * from[i - 1];
}

static void filter_doubles(stk_preemphasis filter, double *restrict to, const double *restrict from)
{
    to[0] = from[0] - filter.coefficient * (filter.border < 0 ? 0 : from[filter.border]);
    for (int64_t i = 1; i < filter.length; i++)
        to[i] = from[i] - filter.coefficient * from[i - 1];
}

void stk_preemphasize(const stk_preemphasis *filter, stk_type type, void *to, const void *from)
{
    if (type == STK_FLOAT64)
        filter_doubles(*filter, to, from);
    else
        filter_floats(*filter, to, from);
}
