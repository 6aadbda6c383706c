/* What a filter finds beyond the edges. For the CPU and the GPU. */
#ifndef STK_KERNELS_CONVOLVE_BORDER_H
#define STK_KERNELS_CONVOLVE_BORDER_H

#include "kernels/convolve/convolve.h"

#include <stoker/kernel.h>

/* An index strays no further than a filter or a tile reaches. So only a short period needs a
 * division, and that fits 32 bits, which a GPU has much less work with. */
STK_DEVICE int64_t stk_border_modulo(int64_t index, int64_t period)
{
    if (index < -period || index - period >= period)
        index = (int32_t)index % (int32_t)period;
    return index < 0 ? index + period : index < period ? index : index - period;
}

/* Which of `extent` places stands for `index`; -1 if the constant does. */
STK_DEVICE int64_t stk_border_source(stk_filter_border border, int64_t index, int64_t extent)
{
    if (index >= 0 && index < extent)
        return index;
    switch (border) {
    case STK_EDGE_REFLECT_101:
        index = extent > 1 ? stk_border_modulo(index, 2 * extent - 2) : 0;
        return index < extent ? index : 2 * extent - 2 - index;
    case STK_EDGE_REFLECT_1001:
        index = stk_border_modulo(index, 2 * extent);
        return index < extent ? index : 2 * extent - 1 - index;
    case STK_EDGE_WRAP:
        return stk_border_modulo(index, extent);
    case STK_EDGE_CLAMP:
        return index < 0 ? 0 : extent - 1;
    default:
        return -1;
    }
}

#endif
