#include "kernels/reduce/grouping.h"

/* Merges the axes up to `*axis` for as long as they are of one kind, and moves it past them. */
static int64_t take_axes(const stk_tensor *tensor, unsigned kind, int *axis)
{
    int64_t extent = 1;

    for (; *axis >= 0 && (kind >> *axis & 1 || tensor->shape[*axis] == 1); --*axis)
        extent *= tensor->shape[*axis];
    return extent;
}

stk_grouping stk_group_along(const stk_tensor *tensor, unsigned axes)
{
    stk_grouping grouping = {.blocks = 1};
    int axis = tensor->ndim - 1;

    grouping.block.width = take_axes(tensor, ~axes, &axis);
    grouping.block.rows = take_axes(tensor, axes, &axis);
    grouping.block.planes = take_axes(tensor, ~axes, &axis);
    grouping.groups = grouping.block.planes * grouping.block.width;
    grouping.group_size = grouping.block.rows;
    for (bool along = true; axis >= 0; along = !along) {
        const int64_t extent = take_axes(tensor, along ? axes : ~axes, &axis);
        grouping.outer[grouping.outer_count].extent = extent;
        grouping.outer[grouping.outer_count++].group_step = along ? 0 : grouping.groups;
        grouping.blocks *= extent;
        if (along)
            grouping.group_size *= extent;
        else
            grouping.groups *= extent;
    }
    if (grouping.groups == 0 || grouping.group_size == 0)
        grouping.blocks = 0;
    return grouping;
}
