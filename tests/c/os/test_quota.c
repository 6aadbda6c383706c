/* Resource limits, and control groups' limits in a made-up /proc and /sys. */
#include "os/quota.h"
#include "temp_folder.h"

#include <sys/resource.h>

TEST(the_least_memory_limit_counts)
{
    write_temp_file("proc/meminfo", "MemTotal: 900 kB\nMemAvailable:   800 kB\n");
    assert_int_equal(stk_available_memory(temp_folder), 800 << 10);

    write_temp_file("proc/self/cgroup", "5:cpu:/other\n4:blkio,memory:/box/job\n0::/a/b/c\n");
    write_temp_file("proc/self/mountinfo", "1 0 0:1 / /v2 rw shared:4 - cgroup2 cgroup2 rw\n"
                                           "2 0 0:2 /box /v1 rw - cgroup cgroup rw,blkio,memory\n"
                                           "3 0 0:3 / /cpu rw - cgroup cgroup rw,cpu\n");
    write_temp_file("cpu/memory.limit_in_bytes", "1\n");
    write_temp_file("v2/a/b/c/memory.max", "max\n");
    write_temp_file("v2/a/b/memory.max", "70000\n");
    write_temp_file("v2/a/memory.max", "60000\n");
    write_temp_file("v1/job/memory.limit_in_bytes", "9223372036854771712\n");
    assert_int_equal(stk_available_memory(temp_folder), 60000);
    write_temp_file("v2/memory.high", "50000\n");
    assert_int_equal(stk_available_memory(temp_folder), 50000);
    write_temp_file("v1/memory.limit_in_bytes", "40000\n");
    assert_int_equal(stk_available_memory(temp_folder), 40000);
    write_temp_file("v1/job/memory.limit_in_bytes", "30000\n");
    assert_int_equal(stk_available_memory(temp_folder), 30000);
}

TEST(the_least_cpu_quota_counts_in_version_2)
{
    assert_int_equal(stk_cpu_quota(temp_folder, 0), INT64_MAX);
    write_temp_file("proc/self/mountinfo", "1 0 0:1 / /v2 rw shared:4 - cgroup2 cgroup2 rw\n");
    write_temp_file("proc/self/cgroup", "0::/pod/rank\n");
    write_temp_file("proc/77/cgroup", "0::/pod\n");
    write_temp_file("v2/pod/rank/cpu.max", "max 100000\n");
    assert_int_equal(stk_cpu_quota(temp_folder, 0), INT64_MAX);
    write_temp_file("v2/pod/cpu.max", "400000 50000\n");
    assert_int_equal(stk_cpu_quota(temp_folder, 0), 8);
    write_temp_file("v2/pod/rank/cpu.max", "150000 100000\n");
    assert_int_equal(stk_cpu_quota(temp_folder, 0), 2);
    assert_int_equal(stk_cpu_quota(temp_folder, 77), 8);
    write_temp_file("v2/cpu.max", "1000 100000\n");
    assert_int_equal(stk_cpu_quota(temp_folder, 0), 1);
}

TEST(the_least_cpu_quota_counts_in_version_1)
{
    write_temp_file("proc/self/mountinfo", "1 0 0:1 / /set rw - cgroup cgroup rw,cpuset\n"
                                           "2 0 0:2 /box /v1 rw - cgroup cgroup rw,cpuacct,cpu\n");
    write_temp_file("proc/self/cgroup", "5:cpuset:/other\n4:cpuacct,cpu:/box/job\n");
    write_temp_file("set/cpu.cfs_quota_us", "1000\n");
    write_temp_file("set/cpu.cfs_period_us", "1000\n");
    write_temp_file("v1/job/cpu.cfs_quota_us", "-1\n");
    write_temp_file("v1/job/cpu.cfs_period_us", "100000\n");
    assert_int_equal(stk_cpu_quota(temp_folder, 0), INT64_MAX);
    write_temp_file("v1/cpu.cfs_quota_us", "600000\n");
    write_temp_file("v1/cpu.cfs_period_us", "100000\n");
    assert_int_equal(stk_cpu_quota(temp_folder, 0), 6);
    write_temp_file("v1/job/cpu.cfs_quota_us", "300000\n");
    assert_int_equal(stk_cpu_quota(temp_folder, 0), 3);
}

TEST(a_soft_limit_counts)
{
    struct rlimit usual;

    assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){50, usual.rlim_max}), 0);
    assert_int_equal(stk_max_open_files(), 50);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_TEMP_FOLDER(the_least_memory_limit_counts),
        WITH_TEMP_FOLDER(the_least_cpu_quota_counts_in_version_2),
        WITH_TEMP_FOLDER(the_least_cpu_quota_counts_in_version_1),
        WITH_TEMP_FOLDER(a_soft_limit_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
