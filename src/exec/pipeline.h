/* A pipeline is a plan and its executor. */
#ifndef STK_EXEC_PIPELINE_H
#define STK_EXEC_PIPELINE_H

#include "exec/executor.h"

#include <jansson.h>
#include <pthread.h>

struct stk_pipeline {
    stk_plan *plan;
    stk_executor *executor;
    stk_list live_nodes;
    unsigned generation;
    atomic_bool has_run;        /* without a loader */
    bool has_seed;              /* that the program gave */
    json_t *node_fingerprints;  /* see loader/fingerprint.h */
    _Atomic(const void *) user; /* the loader whose iterations are queued, or NULL */
    pthread_mutex_t user_lock;  /* for changing that */
};

bool stk_pipeline_is_inherited(const stk_pipeline *pipeline);        /* through fork() */
stk_status stk_pipeline_check_process(const stk_pipeline *pipeline); /* fails if it is */

/* Fails in a forked child. Otherwise, if the iterations that are queued are someone else's, drops
 * them and sets `*interrupted`, unless that is NULL. */
stk_status stk_pipeline_take_over(stk_pipeline *pipeline, const void *user, bool *interrupted);
/* Drops the iterations that are queued, if they are this user's. Any thread may, at any time. */
void stk_pipeline_let_go(stk_pipeline *pipeline, const void *user);

#endif
