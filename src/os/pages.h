/* Zeroed memory straight from the system, which gets it back when it is unmapped. */
#ifndef STK_OS_PAGES_H
#define STK_OS_PAGES_H

#include <stdbool.h>
#include <stddef.h>

enum {
    STK_PAGES_SPARSE = 1 << 0, /* most will never be touched, so the system need not commit them */
    STK_PAGES_SHARED = 1 << 1, /* with the processes that this one forks */
};

void *stk_map_pages(size_t bytes, unsigned flags); /* NULL on failure */
void stk_unmap_pages(void *start, size_t bytes);

/* Advice, for any mapping. */
void stk_use_huge_pages(void *start, size_t bytes, bool use);
void stk_omit_from_core_dumps(void *start, size_t bytes);

#endif
