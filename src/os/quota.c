#include "os/quota.h"

#include <sys/resource.h>

static int64_t soft_limit(int resource)
{
    struct rlimit limit;

    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur > INT64_MAX)
        return INT64_MAX;
    return (int64_t)limit.rlim_cur;
}

int64_t stk_max_open_files(void)
{
    return soft_limit(RLIMIT_NOFILE);
}
