#include "children.h"

#include "os/pages.h"

#include <unistd.h>

pid_t spawn(bool (*work)(int), int argument)
{
    const pid_t child = fork();

    assert_true(child >= 0);
    if (child == 0)
        _exit(work(argument) ? 0 : 1);
    return child;
}

int status_of(pid_t child)
{
    int status = -1;

    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

void *memory_for_children(size_t bytes)
{
    return stk_map_pages(bytes, STK_PAGES_SHARED);
}
