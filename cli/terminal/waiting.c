#include "terminal/waiting.h"

#include "terminal/output.h"

#include <signal.h>
#include <stdatomic.h>
#include <stoker/op.h>

static atomic_bool interrupted;

static void note_interruption(int number)
{
    (void)number;
    interrupted = true;
}

void cli_catch_signals(void)
{
    const struct sigaction once = {.sa_handler = note_interruption, .sa_flags = SA_RESETHAND};

    /* A closed pipe ends the program quietly, even if Python, which ignores it, was the parent. */
    signal(SIGPIPE, SIG_DFL);
    /* A shell shields the jobs in its background by having them ignore this one. */
    if (signal(SIGINT, SIG_IGN) != SIG_IGN)
        sigaction(SIGINT, &once, NULL);
}

bool cli_interrupted(void)
{
    return interrupted;
}

static void pass_warning(void *context, const char *message)
{
    (void)context;
    cli_warn(message);
}

static bool pass_progress(void *context, const char *task, double done)
{
    (void)context;
    cli_progress(task, done);
    return !interrupted;
}

stk_options cli_engine_options(void)
{
    return (stk_options){
        .size = sizeof(stk_options), .warn = pass_warning, .progress = pass_progress};
}

stk_status cli_fetch(stk_pipeline *pipeline, stk_batch **outputs)
{
    stk_status status = STK_TIMED_OUT;

    while (status == STK_TIMED_OUT && !interrupted)
        status = stk_pipeline_fetch(pipeline, CLI_POLL_MS, outputs);
    return status;
}

stk_status cli_next_step(stk_loader *loader, stk_batch **outputs, stk_step *step)
{
    stk_status status = STK_TIMED_OUT;

    while (status == STK_TIMED_OUT && !interrupted)
        status = stk_loader_next(loader, CLI_POLL_MS, outputs, step);
    return status;
}
