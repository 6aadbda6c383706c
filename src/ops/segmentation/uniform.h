/* Masks are mostly long stretches of one value, which are passed at the speed of memcmp(). */
#ifndef STK_OPS_SEGMENTATION_UNIFORM_H
#define STK_OPS_SEGMENTATION_UNIFORM_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Whether all of one or more elements, of `size` bytes each, have the same bits. */
static inline bool stk_elements_are_equal(const char *elements, int64_t count, int64_t size)
{
    return memcmp(elements, elements + size, (size_t)((count - 1) * size)) == 0;
}

#endif
