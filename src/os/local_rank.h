/* A job's processes on this machine, as their launcher describes them. */
#ifndef STK_OS_LOCAL_RANK_H
#define STK_OS_LOCAL_RANK_H

#include <stdbool.h>
#include <sys/types.h>

typedef struct stk_local_rank {
    int index, count;
    bool is_round_robin; /* if ranks are bound to sockets, neighbours get different ones */
} stk_local_rank;

/* By the variables of torchrun, Open MPI or Slurm. Without any, it is rank 0 of 1. */
stk_local_rank stk_find_local_rank(void);

/* The process that started the ranks, or 0 if it cannot be seen. For `root`, see os/kernel_file.h.
 */
pid_t stk_find_launcher(const char *root);

#endif
