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

static int64_t batches_wanted(const cli_job *job)
{
    return job->length.batches ? job->length.batches : DEFAULT_BATCHES;
}

/* Nothing past the last batch is asked for, so that all the work that is timed is counted. */
static stk_status run_some(cli_job *job, stk_batch **outputs)
{
    const int64_t total = batches_wanted(job);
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
    const int64_t steps = stk_loader_steps(loader, 0);
    const int64_t total = job->length.epoch ? steps : batches_wanted(job);

    while (job->batches < total) {
        stk_step step = {.size = sizeof step};
        if (job->batches % steps == 0)
            stk_loader_begin(loader);
        STK_TRY(cli_next_step(loader, outputs, &step));
        STK_TRY(consume(job, outputs, total));
    }
    return STK_OK;
}

static stk_status run_loader(cli_job *job, bool by_blocks, stk_batch **outputs)
{
    const stk_loader_options options = {
        .size = sizeof options,
        .shuffle = by_blocks ? STK_SHUFFLE_BLOCKS : STK_SHUFFLE_AS_READER,
        .seed = job->seed < 0 ? 0 : job->seed,
        .last_batch = job->length.epoch ? STK_LAST_BATCH_KEEP : STK_LAST_BATCH_PAD};
    stk_loader *loader = NULL;

    STK_TRY(stk_loader_create(job->pipeline, &options, &loader));
    const stk_status status = run_steps(job, loader, outputs);
    stk_loader_destroy(loader);
    return status;
}

/* Whether a reader shuffles data that cannot be read at random, as a training job would not. */
static bool needs_blocks(stk_pipeline *pipeline)
{
    for (int i = 0; i < stk_pipeline_node_count(pipeline); i++) {
        stk_node_info node = {.size = sizeof node};
        stk_reader_info reader = {.size = sizeof reader};
        if (stk_pipeline_node(pipeline, i, &node) == STK_OK && node.op->describe_reader &&
            stk_pipeline_reader(pipeline, node.name, &reader) == STK_OK && reader.shuffles &&
            reader.needs_blocks && reader.num_shards == 1)
            return true;
    }
    return false;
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
    const bool by_blocks = needs_blocks(job->pipeline);
    const stk_status status = job->length.epoch || by_blocks ? run_loader(job, by_blocks, outputs)
                                                             : run_some(job, outputs);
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
