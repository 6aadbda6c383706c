/* Moves lines into and out of a *block*, in which each vector has one element of STK_LANES lines.
 */
#ifndef STK_KERNELS_SPECTRAL_BLOCKS_H
#define STK_KERNELS_SPECTRAL_BLOCKS_H

#include "kernels/spectral/butterflies.h"
#include "kernels/spectral/spectral.h"

#include <string.h>

/* Each instruction set has its own. The square's rows lie those steps apart. */
STK_SPECIALIZED void transpose(float *to, int64_t to_step, const float *from, int64_t from_step);

/* Lanes past `count` are cleared. */
static void load_block(lanes *restrict block, stk_lines from, int64_t count, int64_t length)
{
    int64_t i = 0;

    if (count == STK_LANES && from.line_step == 1)
        for (; i < length; i++)
            memcpy(&block[i], from.data + i * from.element_step, sizeof(lanes));
    if (count == STK_LANES && from.element_step == 1)
        for (; i + STK_LANES <= length; i += STK_LANES)
            transpose((float *)&block[i], STK_LANES, from.data + i, from.line_step);
    memset(block + i, 0, (size_t)(length - i) * sizeof(lanes));
    for (int64_t lane = 0; lane < count; lane++)
        for (int64_t k = i; k < length; k++)
            block[k][lane] = from.data[lane * from.line_step + k * from.element_step];
}

static void store_block(stk_lines to, const lanes *restrict block, int64_t count, int64_t length)
{
    int64_t i = 0;

    if (count == STK_LANES && to.line_step == 1)
        for (; i < length; i++)
            memcpy(to.data + i * to.element_step, &block[i], sizeof(lanes));
    if (count == STK_LANES && to.element_step == 1)
        for (; i + STK_LANES <= length; i += STK_LANES)
            transpose(to.data + i, to.line_step, (const float *)&block[i], STK_LANES);
    for (int64_t lane = 0; lane < count; lane++)
        for (int64_t k = i; k < length; k++)
            to.data[lane * to.line_step + k * to.element_step] = block[k][lane];
}

#endif
