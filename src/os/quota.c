#include "os/quota.h"

#include "base/arith.h"
#include "os/cgroup.h"
#include "os/kernel_file.h"

#include <inttypes.h>
#include <sys/resource.h>
#include <unistd.h>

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

int64_t stk_max_file_bytes(void)
{
    return soft_limit(RLIMIT_FSIZE);
}

int64_t stk_max_address_space(void)
{
    return soft_limit(RLIMIT_AS);
}

int64_t stk_free_address_space(void)
{
    const int64_t limit = stk_max_address_space();

    if (limit == INT64_MAX)
        return limit;
    const int64_t mapped = stk_read_kernel_number("/proc/self", "status", "VmSize:") * 1024;
    return limit - STK_CLAMP(mapped, 0, limit);
}

static int64_t read_limit(const char *folder, const char *name, const char *label)
{
    const int64_t number = stk_read_kernel_number(folder, name, label);

    return number > 0 ? number : INT64_MAX;
}

static int64_t read_memory_v1(const char *folder)
{
    return read_limit(folder, "memory.limit_in_bytes", "");
}

static int64_t read_memory_v2(const char *folder)
{
    const int64_t hard = read_limit(folder, "memory.max", "");
    const int64_t soft = read_limit(folder, "memory.high", "");

    return STK_MIN(hard, soft);
}

int64_t stk_available_memory(const char *root)
{
    static const stk_cgroup_controller memory = {"memory", read_memory_v1, read_memory_v2};
    const int64_t limit = stk_cgroup_limit(root, 0, &memory);
    int64_t available = 0;

    if (!stk_checked_mul(read_limit(root, "proc/meminfo", "MemAvailable:"), 1024, &available))
        available = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return STK_MIN(available, limit);
}

static int64_t in_cores(int64_t quota, int64_t period)
{
    return quota > 0 && period > 0 ? stk_ceil_div(quota, period) : INT64_MAX;
}

static int64_t read_cpu_v1(const char *folder)
{
    return in_cores(stk_read_kernel_number(folder, "cpu.cfs_quota_us", ""),
                    stk_read_kernel_number(folder, "cpu.cfs_period_us", ""));
}

static int64_t read_cpu_v2(const char *folder)
{
    FILE *file = stk_open_kernel_file(folder, "cpu.max");
    int64_t quota = 0, period = 0;

    if (!file)
        return INT64_MAX;
    /* NOLINTNEXTLINE(cert-err34-c) */
    const bool has_quota = fscanf(file, "%" SCNd64 " %" SCNd64, &quota, &period) == 2;
    fclose(file);
    return has_quota ? in_cores(quota, period) : INT64_MAX;
}

int64_t stk_cpu_quota(const char *root, pid_t process)
{
    static const stk_cgroup_controller cpu = {"cpu", read_cpu_v1, read_cpu_v2};

    return stk_cgroup_limit(root, process, &cpu);
}
