/* stoker profile: how fast a pipeline is, and where its time goes. */
#include "data/batches.h"
#include "pipeline.h"
#include "terminal/output.h"

#include <string.h>

typedef struct {
    cli_pipeline_args source;
    cli_length_args length;
    int64_t warmup;
    const char *trace, *save;
    bool json;
} profile_args;

static const cli_option options[] = {
    CLI_OPTION(GROUP, profile_args, source, .group = cli_pipeline_options),
    CLI_OPTION(GROUP, profile_args, length, .group = cli_length_options),
    CLI_OPTION(NUMBER, profile_args, warmup, .value = 2, .max = INT32_MAX,
               .help = "Batches to run before the clock starts."),
    CLI_OPTION(TEXT, profile_args, trace, .placeholder = "FILE",
               .help = "Write the timeline, for ui.perfetto.dev."),
    CLI_OPTION(TEXT, profile_args, save, .placeholder = "FILE",
               .help = "Write the profile as Profile.save() does, for stream passes."),
    CLI_JSON_OPTION(profile_args),
    {0},
};

static stk_status save(const stk_profile *profile, stk_profile_form form, const char *path)
{
    char *text = NULL;

    if (!path)
        return STK_OK;
    STK_TRY(stk_profile_text(profile, form, &text));
    const stk_status status = cli_write_file(path, text, strlen(text));
    stk_text_free(text);
    return status;
}

static stk_status report(const cli_job *job, const stk_profile *profile, bool json)
{
    stk_status status = STK_OK;
    char *text = NULL;

    STK_TRY(stk_profile_text(profile, json ? STK_PROFILE_JSON : STK_PROFILE_REPORT, &text));
    if (json) {
        json_t *all = cli_rate_json(job);
        json_object_set_new(all, "profile", json_loads(text, 0, NULL));
        status = cli_print_json(all);
    } else {
        cli_print_rate(job);
        putchar('\n');
        cli_put_lines(stdout, text);
        putchar('\n');
    }
    stk_text_free(text);
    return status;
}

/* The report comes first, so that a file that cannot be written does not cost the whole run. */
static stk_status record(const profile_args *args, stk_pipeline *pipeline, stk_profile **profile)
{
    cli_job warmup = {.pipeline = pipeline, .length.batches = args->warmup, .task = "warming up"};
    cli_job job = {.pipeline = pipeline,
                   .length = args->length,
                   .seed = args->source.seed,
                   .task = "profiling"};

    if (args->warmup)
        STK_TRY(cli_run_batches(&warmup));
    STK_TRY(stk_profile_start(pipeline, profile));
    STK_TRY(cli_run_batches(&job));
    stk_profile_stop(*profile);
    STK_TRY(report(&job, *profile, args->json));
    STK_TRY(save(*profile, STK_PROFILE_JSON, args->save));
    return save(*profile, STK_PROFILE_TRACE, args->trace);
}

static stk_status run(const void *given)
{
    const profile_args *args = given;
    stk_pipeline *pipeline = NULL;
    stk_profile *profile = NULL;

    STK_TRY(cli_open_pipeline(&args->source, &pipeline));
    const stk_status status = record(args, pipeline, &profile);
    stk_profile_destroy(profile);
    stk_pipeline_destroy(pipeline);
    return cli_explain_failure(&args->source, status);
}

const cli_command cli_profile = {
    .name = "profile",
    .summary = "Measure a pipeline: samples per second, time per node, and what limits it.",
    .details = "Files that are read a second time come from the page cache and the JPEG index.\n"
               "For the speed of a first epoch, use --epoch --warmup 0.",
    .options = options,
    .args_size = sizeof(profile_args),
    .run = run,
};
