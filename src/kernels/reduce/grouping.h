/* A dense tensor, seen as the groups of elements that differ only along some axes. Groups are
 * numbered in row-major order of the other axes. */
#ifndef STK_KERNELS_REDUCE_GROUPING_H
#define STK_KERNELS_REDUCE_GROUPING_H

#include <stoker/kernel.h>

/* Dense elements, in which each column of each plane belongs to one group. */
typedef struct stk_group_block {
    int64_t planes, rows, width;
} stk_group_block;

typedef struct stk_grouping {
    int64_t groups, group_size;
    stk_group_block block;
    int64_t blocks; /* the tensor is this many of them; 0 if it is empty */

    /* The axes around a block, innermost first. */
    int outer_count;
    struct {
        int64_t extent, group_step;
    } outer[STK_MAX_RANK];
} stk_grouping;

/* Bit n of `axes` is set if groups run along axis n. */
stk_grouping stk_group_along(const stk_tensor *tensor, unsigned axes);

/* The group of a block's first column. Those of its other columns and planes follow. */
STK_DEVICE int64_t stk_first_group(const stk_grouping *grouping, int64_t block)
{
    int64_t group = 0;

    for (int i = 0; i < grouping->outer_count; i++) {
        group += block % grouping->outer[i].extent * grouping->outer[i].group_step;
        block /= grouping->outer[i].extent;
    }
    return group;
}

#endif
