/* The limits of a process's control groups, in versions 1 and 2. */
#ifndef STK_OS_CGROUP_H
#define STK_OS_CGROUP_H

#include <stdint.h>
#include <sys/types.h>

/* The limit that the group in `folder` sets, or INT64_MAX. */
typedef int64_t stk_cgroup_reader(const char *folder);

typedef struct stk_cgroup_controller {
    const char *name;
    stk_cgroup_reader *read_v1, *read_v2;
} stk_cgroup_controller;

/* The least limit of the process's group and of all above it, or INT64_MAX. Process 0 is this one.
 * For `root`, see os/kernel_file.h. */
int64_t stk_cgroup_limit(const char *root, pid_t process, const stk_cgroup_controller *controller);

#endif
