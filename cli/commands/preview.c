/* stoker preview: a contact sheet of a pipeline's first batch. */
#include "pipeline.h"
#include "terminal/output.h"
#include "terminal/waiting.h"

typedef struct {
    cli_pipeline_args source;
    const char *save;
    int64_t output, count;
    bool json;
} preview_args;

static const cli_option options[] = {
    CLI_OPTION(GROUP, preview_args, source, .group = cli_pipeline_options),
    CLI_OPTION(TEXT, preview_args, save, .placeholder = "FILE", .text = "preview.png",
               .help = "Where the sheet goes, as PNG."),
    CLI_OPTION(NUMBER, preview_args, output, .value = -1, .max = INT32_MAX,
               .help = "Which output to show. By default, the first that holds images, or else "
                       "spectrograms or audio."),
    CLI_OPTION(NUMBER, preview_args, count, .value = 64, .min = 1, .max = 1024,
               .help = "The most samples to show."),
    CLI_JSON_OPTION(preview_args),
    {0},
};

typedef struct {
    char *png, *caption;
    size_t bytes;
} sheet;

static stk_status draw(const preview_args *args, stk_pipeline *pipeline, sheet *drawn)
{
    stk_status status = STK_TIMED_OUT;

    STK_TRY(stk_pipeline_schedule(pipeline));
    while (status == STK_TIMED_OUT && !cli_interrupted())
        status = stk_pipeline_preview(pipeline, CLI_POLL_MS, (int)args->output, (int)args->count,
                                      &drawn->png, &drawn->bytes, &drawn->caption);
    return status;
}

static stk_status save(const preview_args *args, const sheet *drawn)
{
    STK_TRY(cli_write_file(args->save, drawn->png, drawn->bytes));
    if (args->json)
        return cli_print_json(
            json_pack("{so ss}", "file", cli_json_text(args->save), "caption", drawn->caption));
    cli_put_name(stdout, args->save);
    printf(": %s\n", drawn->caption);
    return STK_OK;
}

static stk_status run(const void *given)
{
    const preview_args *args = given;
    stk_pipeline *pipeline = NULL;
    sheet drawn = {0};

    STK_TRY(cli_open_pipeline(&args->source, &pipeline));
    stk_status status = draw(args, pipeline, &drawn);
    stk_pipeline_destroy(pipeline);
    if (status == STK_OK)
        status = save(args, &drawn);
    stk_text_free(drawn.png);
    stk_text_free(drawn.caption);
    return cli_explain_failure(&args->source, status);
}

const cli_command cli_preview = {
    .name = "preview",
    .summary = "Draw the first batch as a contact sheet, with normalising undone.",
    .options = options,
    .args_size = sizeof(preview_args),
    .run = run,
};
