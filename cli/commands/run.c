/* stoker run: runs a pipeline, describes what comes out, and may save it. */
#include "data/batches.h"
#include "data/npy.h"
#include "pipeline.h"
#include "terminal/output.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    cli_pipeline_args source;
    cli_length_args length;
    const char *save;
    bool json;
} run_args;

static const cli_option options[] = {
    CLI_OPTION(GROUP, run_args, source, .group = cli_pipeline_options),
    CLI_OPTION(GROUP, run_args, length, .group = cli_length_options),
    CLI_OPTION(TEXT, run_args, save, .placeholder = "FOLDER",
               .help = "Write each output of each batch there, as npy."),
    CLI_JSON_OPTION(run_args),
    {0},
};

typedef struct {
    stk_tensor sample; /* the first, with STK_UNKNOWN for each extent in which others differ */
    const char *device;
} summary;

typedef struct {
    const char *folder;
    summary *outputs;
    int count;
} findings;

static void summarize(summary *all, const stk_batch *batch)
{
    if (!all->device)
        *all = (summary){*stk_batch_sample(batch, 0), stk_batch_device(batch) < 0 ? "cpu" : "gpu"};
    for (int i = 0; i < stk_batch_size(batch); i++) {
        const stk_tensor *sample = stk_batch_sample(batch, i);
        for (int axis = 0; axis < all->sample.ndim; axis++)
            if (sample->shape[axis] != all->sample.shape[axis])
                all->sample.shape[axis] = STK_UNKNOWN;
    }
}

static stk_status visit(const cli_job *job, stk_batch *const *outputs)
{
    const findings *found = job->context;
    char stem[FILENAME_MAX];

    for (int i = 0; i < found->count; i++) {
        summarize(&found->outputs[i], outputs[i]);
        if (found->folder) {
            snprintf(stem, sizeof stem, "%s/output%d_%06" PRId64, found->folder, i, job->batches);
            STK_TRY(cli_save_batch(outputs[i], stem));
        }
    }
    return STK_OK;
}

static void print_array(const stk_tensor *sample)
{
    printf("%s [", stk_type_name(sample->type));
    for (int axis = 0; axis < sample->ndim; axis++) {
        fputs(axis ? ", " : "", stdout);
        if (sample->shape[axis] == STK_UNKNOWN)
            putchar('?');
        else
            printf("%" PRId64, sample->shape[axis]);
    }
    fputs(*sample->layout ? "] " : "]", stdout);
    cli_put_name(stdout, sample->layout);
}

static void print_output(int index, const summary *output)
{
    printf("output %d: ", index);
    if (strcmp(output->sample.layout, STK_TEXT_LAYOUT) == 0)
        fputs("text", stdout);
    else
        print_array(&output->sample);
    printf(" on the %s\n", *output->device == 'c' ? "CPU" : "GPU");
}

static json_t *describe_output(const summary *output)
{
    const stk_tensor *sample = &output->sample;
    json_t *shape = json_array();

    for (const int64_t *extent = sample->shape; extent < sample->shape + sample->ndim; extent++)
        json_array_append_new(shape, *extent == STK_UNKNOWN ? json_null() : json_integer(*extent));
    return json_pack("{ss so so ss}", "type", stk_type_name(sample->type), "shape", shape, "layout",
                     cli_json_text(sample->layout), "device", output->device);
}

static stk_status report(const cli_job *job, const findings *found, bool json)
{
    const int count = job->batches ? found->count : 0;

    if (!json) {
        cli_print_rate(job);
        for (int i = 0; i < count; i++)
            print_output(i, &found->outputs[i]);
        return STK_OK;
    }
    json_t *all = cli_rate_json(job), *outputs = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(outputs, describe_output(&found->outputs[i]));
    json_object_set_new(all, "outputs", outputs);
    return cli_print_json(all);
}

static stk_status run_pipeline(const run_args *args, stk_pipeline *pipeline)
{
    findings found = {.folder = args->save, .count = stk_pipeline_output_count(pipeline)};
    cli_job job = {.pipeline = pipeline,
                   .length = args->length,
                   .seed = args->source.seed,
                   .task = "running",
                   .visit = visit,
                   .context = &found};

    if (args->save && mkdir(args->save, 0777) != 0 && errno != EEXIST)
        return cli_fail_file("make the folder", args->save);
    if (!(found.outputs = calloc((size_t)found.count, sizeof *found.outputs)))
        return cli_out_of_memory();
    stk_status status = cli_run_batches(&job);
    if (status == STK_OK)
        status = report(&job, &found, args->json);
    free(found.outputs);
    return status;
}

static stk_status run(const void *given)
{
    const run_args *args = given;
    stk_pipeline *pipeline = NULL;

    STK_TRY(cli_open_pipeline(&args->source, &pipeline));
    const stk_status status = run_pipeline(args, pipeline);
    stk_pipeline_destroy(pipeline);
    return cli_explain_failure(&args->source, status);
}

const cli_command cli_run = {
    .name = "run",
    .summary = "Run a pipeline, and save what comes out if asked.",
    .details = "Output 0 of batch 7 is saved as output0_000007.npy. If its samples differ in\n"
               "shape, each has a file: output0_000007_0000.npy and so on. Text is saved as\n"
               "a list of strings, in output0_000007.json.",
    .options = options,
    .args_size = sizeof(run_args),
    .run = run,
};
