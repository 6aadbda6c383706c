#include "data/batches.h"

#include "terminal/output.h"
#include "terminal/waiting.h"

#include <inttypes.h>
#include <stdlib.h>

enum { DEFAULT_BATCHES = 20 };

const cli_option cli_length_options[] = {
    CLI_OPTION(NUMBER, cli_length_args, batches, .min = 1, .max = INT32_MAX,
               .help = "How many to run, starting over if the data runs out. By default 20."),
    CLI_OPTION(FLAG, cli_length_args, epoch, .help = "Run every sample exactly once instead."),
    {0},
};

static stk_status consume(cli_job *job, stk_batch **outputs, int64_t total)
{
    const stk_status status = job->visit ? job->visit(job, outputs) : STK_OK;

    job->batches++;
    job->samples += stk_batch_size(outputs[0]);
    for (int i = 0; i < stk_pipeline_output_count(job->pipeline); i++)
        stk_batch_release(outputs[i]);
    cli_progress(job->task, (double)job->batches / (double)total);
    return status;
}

/* Nothing past the last batch is asked for, so that all the work that is timed is counted. */
static stk_status run_some(cli_job *job, stk_batch **outputs)
{
    const int64_t total = job->length.batches ? job->length.batches : DEFAULT_BATCHES;
    const int depth = stk_pipeline_depth(job->pipeline);
    int64_t asked = 0;

    while (job->batches < total) {
        for (; asked < total && asked <= job->batches + depth; asked++)
            STK_TRY(stk_pipeline_schedule(job->pipeline));
        STK_TRY(cli_fetch(job->pipeline, outputs));
        STK_TRY(consume(job, outputs, total));
    }
    return STK_OK;
}

static stk_status run_steps(cli_job *job, stk_loader *loader, stk_batch **outputs)
{
    stk_loader_begin(loader);
    const int64_t total = stk_loader_steps(loader, 0);
    while (job->batches < total) {
        stk_step step = {.size = sizeof step};
        STK_TRY(cli_next_step(loader, outputs, &step));
        STK_TRY(consume(job, outputs, total));
    }
    return STK_OK;
}

static stk_status run_epoch(cli_job *job, stk_batch **outputs)
{
    const stk_loader_options options = {.size = sizeof options,
                                        .seed = job->seed < 0 ? 0 : job->seed};
    stk_loader *loader = NULL;

    STK_TRY(stk_loader_create(job->pipeline, &options, &loader));
    const stk_status status = run_steps(job, loader, outputs);
    stk_loader_destroy(loader);
    return status;
}

stk_status cli_run_batches(cli_job *job)
{
    if (job->length.epoch && job->length.batches)
        return stk_fail(STK_ERROR_ARGUMENT, "give either --batches or --epoch");
    stk_batch **outputs = calloc((size_t)stk_pipeline_output_count(job->pipeline), sizeof *outputs);
    if (!outputs)
        return cli_out_of_memory();

    const double start = cli_seconds();
    cli_progress(job->task, 0);
    const stk_status status = job->length.epoch ? run_epoch(job, outputs) : run_some(job, outputs);
    job->seconds = cli_seconds() - start;
    cli_end_progress();
    free(outputs);
    return status;
}

static double rate(const cli_job *job)
{
    return job->seconds > 0 ? (double)job->samples / job->seconds : 0;
}

void cli_print_rate(const cli_job *job)
{
    printf("%" PRId64 " sample%s in %" PRId64 " batch%s, %.3f s: %.0f samples/s\n", job->samples,
           job->samples == 1 ? "" : "s", job->batches, job->batches == 1 ? "" : "es", job->seconds,
           rate(job));
}

json_t *cli_rate_json(const cli_job *job)
{
    return json_pack("{sI sI sf sf}", "batches", (json_int_t)job->batches, "samples",
                     (json_int_t)job->samples, "seconds", job->seconds, "samples_per_second",
                     rate(job));
}
