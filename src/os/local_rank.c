#include "os/local_rank.h"

#include "base/env.h"
#include "os/kernel_file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_RANKS = 1 << 20 };

/* Gives -1 if it is not set. These variables are other programs', so an odd value is no error. */
static int read_variable(const char *name)
{
    int64_t value = -1;

    return stk_env_int(name, 0, MAX_RANKS, &value) == STK_OK ? (int)value : -1;
}

/* Slurm lists the tasks of all nodes: "2(x3),1" is two on each of three nodes, and one on a fourth.
 * The step's list is set only by srun, so a batch script does not pass for one of many ranks. */
static int count_slurm_tasks(void)
{
    const char *list = stk_env_text("SLURM_STEP_TASKS_PER_NODE");
    long nodes_before = read_variable("SLURM_NODEID");

    while (list && nodes_before >= 0) {
        char *end = NULL;
        const long tasks = strtol(list, &end, 10);
        const long nodes = strncmp(end, "(x", 2) == 0 ? strtol(end + 2, &end, 10) : 1;
        if (tasks < 1 || tasks > MAX_RANKS || nodes < 1)
            break;
        if (nodes_before < nodes)
            return (int)tasks;
        nodes_before -= nodes;
        list = (end = strchr(end, ',')) ? end + 1 : NULL;
    }
    return -1;
}

stk_local_rank stk_find_local_rank(void)
{
    /* Each may be started by those after it, and then has their variables too. */
    const stk_local_rank launchers[] = {
        {read_variable("LOCAL_RANK"), read_variable("LOCAL_WORLD_SIZE"), false},
        {read_variable("OMPI_COMM_WORLD_LOCAL_RANK"), read_variable("OMPI_COMM_WORLD_LOCAL_SIZE"),
         true},
        {read_variable("SLURM_LOCALID"), count_slurm_tasks(), true},
        {0, 1, false},
    };
    const stk_local_rank *rank = launchers;

    while (rank->index < 0 || rank->index >= rank->count)
        rank++;
    return *rank;
}

/* Launchers give their ranks new process groups, which a rank's wrapper scripts and children keep.
 * Where one does not, this finds what started it, whose limits are no tighter. */
pid_t stk_find_launcher(const char *root)
{
    const pid_t leader = getpgrp();
    char status[32];

    snprintf(status, sizeof status, "proc/%d/status", leader);
    const pid_t parent = (pid_t)stk_read_kernel_number(root, status, "PPid:");
    if (parent > 0)
        return parent;
    /* The leader has ended, or is at the top of a container, or outside it. */
    return leader == getpid() ? 0 : getppid();
}
