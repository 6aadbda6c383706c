/* Parts out a kernel's scratch memory. The code that does so also measures it, by a run with no
 * memory, so the two cannot disagree. */
#ifndef STK_KERNELS_COMMON_SCRATCH_LAYOUT_H
#define STK_KERNELS_COMMON_SCRATCH_LAYOUT_H

#include "base/arith.h"

typedef struct stk_scratch_layout {
    char *memory; /* if NULL, so is each part */
    int64_t used; /* stops at INT64_MAX */
} stk_scratch_layout;

static inline int64_t stk_whole_cache_lines(int64_t bytes)
{
    return (int64_t)stk_align_up((size_t)bytes, STK_CACHE_LINE);
}

/* Room for `count` things of `size` bytes, which starts at a cache line if the memory does. */
static inline void *stk_scratch_part(stk_scratch_layout *layout, int64_t count, int64_t size)
{
    void *start = layout->memory ? layout->memory + layout->used : NULL;
    int64_t bytes;

    if (!stk_checked_mul(count, size, &bytes) || bytes > INT64_MAX - STK_CACHE_LINE ||
        !stk_checked_add(layout->used, stk_whole_cache_lines(bytes), &layout->used))
        layout->used = INT64_MAX;
    return start;
}

#endif
