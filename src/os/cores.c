#include "os/cores.h"

#include <sched.h>

int stk_core_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

void stk_pin_thread(int nth)
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        return;
    int to_skip = nth % CPU_COUNT(&cores);
    for (int core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &cores) && to_skip-- != 0)
            CPU_CLR(core, &cores);
    sched_setaffinity(0, sizeof cores, &cores);
}
