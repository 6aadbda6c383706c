#include "exec/pipeline.h"

#include "base/error.h"
#include "os/fork.h"

bool stk_pipeline_is_inherited(const stk_pipeline *pipeline)
{
    return pipeline->generation != stk_fork_generation();
}

stk_status stk_pipeline_check_process(const stk_pipeline *pipeline)
{
    if (!stk_pipeline_is_inherited(pipeline))
        return STK_OK;
    return stk_fail(STK_ERROR_STATE, "this pipeline was built before a fork, and only the parent "
                                     "process can use it; build a new one in the child");
}

static void change_user(stk_pipeline *pipeline, const void *user)
{
    stk_executor_abandon(pipeline->executor);
    pipeline->user = user;
}

stk_status stk_pipeline_take_over(stk_pipeline *pipeline, const void *user, bool *interrupted)
{
    STK_TRY(stk_pipeline_check_process(pipeline));
    pthread_mutex_lock(&pipeline->user_lock);
    const bool changes = pipeline->user != user;
    if (changes)
        change_user(pipeline, user);
    pthread_mutex_unlock(&pipeline->user_lock);
    if (changes && interrupted)
        *interrupted = true;
    return STK_OK;
}

void stk_pipeline_let_go(stk_pipeline *pipeline, const void *user)
{
    if (stk_pipeline_is_inherited(pipeline))
        return;
    pthread_mutex_lock(&pipeline->user_lock);
    if (pipeline->user == user)
        change_user(pipeline, NULL);
    pthread_mutex_unlock(&pipeline->user_lock);
}
