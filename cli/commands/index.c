/* stoker index: fills the JPEG index on disk ahead of training. */
#include "data/survey.h"
#include "terminal/output.h"

#include <inttypes.h>
#include <stoker/jpeg_index.h>

typedef struct {
    cli_data_args source;
    const char *index;
    bool list, json;
} index_args;

static const cli_option options[] = {
    CLI_OPTION(GROUP, index_args, source, .group = cli_data_options),
    CLI_OPTION(TEXT, index_args, index, .placeholder = "FOLDER",
               .help = "Where the index is kept. By default, in $STOKER_JPEG_INDEX."),
    CLI_OPTION(FLAG, index_args, list, .help = "Name each file that gets no entry."),
    CLI_JSON_OPTION(index_args),
    {0},
};

static stk_status describe_index(const char *folder, stk_jpeg_index_info *info)
{
    return stk_describe_jpeg_index_for(
        &(stk_options){.size = sizeof(stk_options), .jpeg_index = folder}, info);
}

static stk_status open_index(const char *folder, stk_jpeg_index_info *info)
{
    STK_TRY(describe_index(folder, info));
    if (info->place != STK_JPEG_INDEX_FOLDER)
        return stk_fail(STK_ERROR_ARGUMENT, "only an index in a folder outlasts this command: give "
                                            "--index FOLDER, or set STOKER_JPEG_INDEX to one");
    return STK_OK;
}

static stk_status report(const cli_survey *survey, int64_t entries_before, bool json)
{
    stk_jpeg_index_info info = {.size = sizeof info};

    STK_TRY(describe_index(survey->jpeg_index, &info));
    const int64_t indexed = survey->files - survey->noted_files;
    const int64_t added = info.entries - entries_before;
    if (json)
        return cli_print_json(json_pack(
            "{sI sI sI sI sI sI so sO*}", "files", (json_int_t)survey->files, "indexed",
            (json_int_t)indexed, "entries", (json_int_t)info.entries, "new_entries",
            (json_int_t)added, "bytes", (json_int_t)info.bytes, "budget", (json_int_t)info.budget,
            "counts", cli_describe_counts(survey), "findings", survey->findings));
    printf("Indexed %" PRId64 " of %" PRId64 " files%s\n", indexed, survey->files,
           survey->noted_files ? ". These got no entry:" : "");
    cli_print_counts(survey);
    printf("Entries: %" PRId64 " (%" PRId64 " new), in %" PRId64 " bytes of a budget of %" PRId64
           "\n",
           info.entries, added, info.bytes, info.budget);
    return STK_OK;
}

static stk_status run(const void *given)
{
    const index_args *args = given;
    stk_jpeg_index_info before = {.size = sizeof before};

    STK_TRY(open_index(args->index, &before));
    cli_survey survey = {
        .task = "indexing",
        .op = "index_image",
        .jpeg_index = args->index,
        .kinds = {CLI_SHARED_KINDS,
                  {"not_jpeg", "in another format"},
                  {"not_plain", "progressive, in CMYK, oddly sampled, cut or damaged"},
                  {"small", "too few bytes to afford an entry"},
                  {"not_stored", "the index is full, or cannot be written"}},
        .prints = args->list && !args->json,
        .findings = args->list && args->json ? json_array() : NULL,
    };
    stk_status status = cli_run_survey(&survey, &args->source);
    if (status == STK_OK)
        status = report(&survey, before.entries, args->json);
    json_decref(survey.findings);
    if (status == STK_OK && cli_count_of(&survey, "not_stored"))
        return stk_fail(STK_ERROR_LIMIT, "some entries were not stored: raise "
                                         "STOKER_JPEG_INDEX_BYTES, or see that the folder has room "
                                         "and can be written");
    return status;
}

const cli_command cli_index = {
    .name = "index",
    .summary = "Fill the JPEG index on disk, so that the first epoch is as fast as the rest.",
    .details = "Train with jpeg_index, or STOKER_JPEG_INDEX, set to the same folder.",
    .options = options,
    .args_size = sizeof(index_args),
    .run = run,
};
