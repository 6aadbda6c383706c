/* The maps of map.h on the GPU, with the same bits. */
#ifndef STK_KERNELS_COLOR_MAP_CUDA_H
#define STK_KERNELS_COLOR_MAP_CUDA_H

#include "kernels/color/map.h"

#include <stoker/kernel.h>

enum { STK_COLOR_THREADS = 256, STK_COLOR_GROUP = 16, STK_LOOSE_PER_BLOCK = 4 * STK_COLOR_THREADS };

/* After the `head` come groups of STK_COLOR_GROUP uint8 pixels, aligned to 16 bytes on both sides.
 * The first blocks have a thread for each group. All other pixels are loose, and go one by one. */
typedef struct stk_color_job {
    stk_address to, from;
    int64_t head, groups, loose;
    int64_t group_blocks;
    stk_color_map map;
} stk_color_job;

extern const stk_kernel stk_kernel_map_colors;

/* Gives the number of blocks. */
int64_t stk_plan_colors(stk_color_job *job, const stk_color_map *map, stk_address to,
                        stk_address from, int64_t pixels);

#endif
