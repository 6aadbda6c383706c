#include "os/pages.h"

#include <sys/mman.h>

void *stk_map_pages(size_t bytes, unsigned flags)
{
    const int sharing = flags & STK_PAGES_SHARED ? MAP_SHARED : MAP_PRIVATE;
    const int commitment = flags & STK_PAGES_SPARSE ? MAP_NORESERVE : 0;
    void *start =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | sharing | commitment, -1, 0);

    return start == MAP_FAILED ? NULL : start;
}

void stk_unmap_pages(void *start, size_t bytes)
{
    munmap(start, bytes);
}

void stk_use_huge_pages(void *start, size_t bytes, bool use)
{
    madvise(start, bytes, use ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

void stk_omit_from_core_dumps(void *start, size_t bytes)
{
    madvise(start, bytes, MADV_DONTDUMP);
}
