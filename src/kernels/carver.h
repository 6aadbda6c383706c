/* Parts out a kernel's scratch memory. The code that does so also measures it, by a run with no
 * memory, so the two cannot disagree. */
#ifndef STK_KERNELS_CARVER_H
#define STK_KERNELS_CARVER_H

#include "base/arith.h"

typedef struct stk_carver {
    char *memory; /* if NULL, so is each part */
    int64_t used; /* stops at INT64_MAX */
} stk_carver;

static inline int64_t stk_whole_cache_lines(int64_t bytes)
{
    return (int64_t)stk_align_up((size_t)bytes, STK_CACHE_LINE);
}

/* Room for `count` things of `size` bytes, which starts at a cache line if the memory does. */
static inline void *stk_carve(stk_carver *carver, int64_t count, int64_t size)
{
    void *start = carver->memory ? carver->memory + carver->used : NULL;
    int64_t bytes;

    if (!stk_checked_mul(count, size, &bytes) || bytes > INT64_MAX - STK_CACHE_LINE ||
        !stk_checked_add(carver->used, stk_whole_cache_lines(bytes), &carver->used))
        carver->used = INT64_MAX;
    return start;
}

#endif
