#include "kernels/color/map_cuda.h"
#include "base/arith.h"

/* The pixels before the first that is aligned on both sides; all, if there is none. */
static int64_t count_head(const stk_color_map *map, stk_address to, stk_address from,
                          int64_t pixels)
{
    if (map->in_type != STK_UINT8 || map->out_type != STK_UINT8)
        return pixels;
    for (int head = 0; head < STK_COLOR_GROUP && head < pixels; head++)
        if ((to + head * map->out_channels) % 16 == 0 && (from + head * map->in_channels) % 16 == 0)
            return head;
    return pixels;
}

int64_t stk_plan_colors(stk_color_job *job, const stk_color_map *map, stk_address to,
                        stk_address from, int64_t pixels)
{
    *job = (stk_color_job){.to = to, .from = from, .map = *map};
    job->head = count_head(map, to, from, pixels);
    job->groups = (pixels - job->head) / STK_COLOR_GROUP;
    job->loose = pixels - job->groups * STK_COLOR_GROUP;
    job->group_blocks = stk_ceil_div(job->groups, STK_COLOR_THREADS);
    return job->group_blocks + stk_ceil_div(job->loose, STK_LOOSE_PER_BLOCK);
}
