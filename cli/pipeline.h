/* The pipeline that a command line names: a file from serialize(), or a built-in recipe. */
#ifndef CLI_PIPELINE_H
#define CLI_PIPELINE_H

#include "command.h"

typedef struct cli_pipeline_args {
    const char *pipeline, *data;
    bool gpu;
    int64_t batch_size, threads, seed, device_id;
    int concurrency, queue_policy, stream_policy;
    int64_t max_streams;
    cli_texts plugin;
} cli_pipeline_args;

/* For CLI_OPTION(GROUP, ...). */
extern const cli_option cli_pipeline_options[];

stk_status cli_load_plugins(const cli_texts *paths);

/* The first is for running, so it refuses a pipeline that has to be fed. */
stk_status cli_open_pipeline(const cli_pipeline_args *args, stk_pipeline **pipeline);
stk_status cli_plan_pipeline(const cli_pipeline_args *args, stk_pipeline **pipeline);

/* Gives `status` back. If a recipe has failed on other media than its own, the
 * message becomes one that names the right recipe. */
stk_status cli_explain_failure(const cli_pipeline_args *args, stk_status status);

#endif
