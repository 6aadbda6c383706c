/* Running a pipeline for some batches or for one exact epoch, with a progress bar. */
#ifndef CLI_DATA_BATCHES_H
#define CLI_DATA_BATCHES_H

#include "command.h"

#include <jansson.h>

typedef struct cli_length_args {
    int64_t batches; /* 0 if not given */
    bool epoch;
} cli_length_args;

/* For CLI_OPTION(GROUP, ...). */
extern const cli_option cli_length_options[];

typedef struct cli_job {
    stk_pipeline *pipeline;
    cli_length_args length;
    int64_t seed; /* of an epoch's order; negative for the default */
    const char *task;
    /* Optional: sees each batch, which is released afterwards. */
    stk_status (*visit)(const struct cli_job *job, stk_batch *const *outputs);
    void *context;

    int64_t batches, samples; /* so far */
    double seconds;
} cli_job;

stk_status cli_run_batches(cli_job *job);

void cli_print_rate(const cli_job *job);
json_t *cli_rate_json(const cli_job *job);

#endif
