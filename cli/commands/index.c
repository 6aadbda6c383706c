/* stoker index: writes a manifest of shards, and fills the JPEG index on disk, ahead of training.
 */
#include "data/manifest.h"
#include "data/survey.h"
#include "terminal/output.h"
#include "terminal/waiting.h"

#include <inttypes.h>
#include <stoker/jpeg_index.h>

typedef struct {
    cli_data_args source;
    const char *output, *index;
    bool list, json;
} index_args;

static const cli_option options[] = {
    CLI_OPTION(GROUP, index_args, source, .group = cli_data_options),
    CLI_OPTION(TEXT, index_args, output, .placeholder = "FILE",
               .help = "Where the manifest goes. By default, stoker-index.json beside local "
                       "shards, or in the working directory for remote ones."),
    CLI_OPTION(TEXT, index_args, index, .placeholder = "FOLDER",
               .help = "Where the JPEG index is kept. By default, in $STOKER_JPEG_INDEX."),
    CLI_OPTION(FLAG, index_args, list, .help = "Name each file that gets no entry in it."),
    CLI_JSON_OPTION(index_args),
    {0},
};

static stk_status describe_index(const char *folder, stk_jpeg_index_info *info)
{
    return stk_describe_jpeg_index_for(
        &(stk_options){.size = sizeof(stk_options), .jpeg_index = folder}, info);
}

static stk_status refuse_index(void)
{
    return stk_fail(STK_ERROR_ARGUMENT, "only an index in a folder outlasts this command: give "
                                        "--index FOLDER, or set STOKER_JPEG_INDEX to one");
}

static stk_status write_manifest_alone(const index_args *args, cli_manifest *manifest)
{
    cli_shards shards = {0};

    if (args->index || args->list || args->source.part || args->source.root ||
        args->source.label_kind)
        return refuse_index();
    stk_status status = cli_find_data_shards(&args->source, &shards);
    if (status == STK_OK && shards.names.count == 0)
        status = stk_fail(STK_ERROR_ARGUMENT,
                          "found no shards to count in '%s'; give --format if they have other "
                          "names, or --index FOLDER to fill the JPEG index",
                          args->source.data.at[0]);
    if (status == STK_OK)
        status = cli_write_manifest(cli_strings(&shards.names), args->output, manifest);
    cli_free_names(&shards.names);
    STK_TRY(status);
    if (args->json)
        return cli_print_json(json_pack("{so}", "manifest", cli_describe_manifest(manifest)));
    cli_print_manifest(manifest);
    return STK_OK;
}

/* Unless it was asked for, the JPEG index is worth having without it, as on a read-only disk. */
static stk_status write_manifest_too(const index_args *args, const cli_names *shards,
                                     cli_manifest *manifest)
{
    char message[1024];

    if (shards->count == 0)
        return args->output ? stk_fail(STK_ERROR_ARGUMENT, "--output is for shards") : STK_OK;
    const stk_status status = cli_write_manifest(cli_strings(shards), args->output, manifest);
    if (status == STK_OK || args->output || cli_interrupted())
        return status;
    snprintf(message, sizeof message, "no manifest was written: %s", stk_last_error());
    cli_warn(message);
    return STK_OK;
}

static stk_status report(const cli_survey *survey, int64_t entries_before,
                         const cli_manifest *manifest, bool json)
{
    stk_jpeg_index_info info = {.size = sizeof info};

    STK_TRY(describe_index(survey->jpeg_index, &info));
    const int64_t indexed = survey->files - survey->noted_files;
    const int64_t added = info.entries - entries_before;
    if (json)
        return cli_print_json(json_pack(
            "{sI sI sI sI sI sI so sO* so*}", "files", (json_int_t)survey->files, "indexed",
            (json_int_t)indexed, "entries", (json_int_t)info.entries, "new_entries",
            (json_int_t)added, "bytes", (json_int_t)info.bytes, "budget", (json_int_t)info.budget,
            "counts", cli_describe_counts(survey), "findings", survey->findings, "manifest",
            manifest->file ? cli_describe_manifest(manifest) : NULL));
    printf("Indexed %" PRId64 " of %" PRId64 " files%s\n", indexed, survey->files,
           survey->noted_files ? ". These got no entry:" : "");
    cli_print_counts(survey);
    printf("Entries: %" PRId64 " (%" PRId64 " new), in %" PRId64 " bytes of a budget of %" PRId64
           "\n",
           info.entries, added, info.bytes, info.budget);
    if (manifest->file)
        cli_print_manifest(manifest);
    return STK_OK;
}

static stk_status fill_index(const index_args *args, int64_t entries_before, cli_manifest *manifest)
{
    cli_survey survey = {
        .task = "indexing",
        .op = "index_image",
        .jpeg_index = args->index,
        .kinds = {CLI_IMAGE_KINDS,
                  {"not_jpeg", "in another format"},
                  {"not_plain", "progressive, in CMYK, oddly sampled, cut or damaged"},
                  {"small", "too few bytes to afford an entry"},
                  {"not_stored", "the index is full, or cannot be written"}},
        .prints = args->list && !args->json,
        .findings = args->list && args->json ? json_array() : NULL,
    };
    stk_status status = cli_run_survey(&survey, &args->source);

    if (status == STK_OK)
        status = write_manifest_too(args, &survey.shards.names, manifest);
    if (status == STK_OK)
        status = report(&survey, entries_before, manifest, args->json);
    json_decref(survey.findings);
    cli_free_names(&survey.shards.names);
    if (status == STK_OK && cli_count_of(&survey, "not_stored"))
        return stk_fail(STK_ERROR_LIMIT, "some entries were not stored: raise "
                                         "STOKER_JPEG_INDEX_BYTES, or see that the folder has room "
                                         "and can be written");
    return status;
}

static stk_status run(const void *given)
{
    const index_args *args = given;
    stk_jpeg_index_info before = {.size = sizeof before};
    cli_manifest manifest = {0};

    if (args->output && cli_is_address(args->output))
        return stk_fail(STK_ERROR_ARGUMENT, "--output must be a local file, to be uploaded later");
    STK_TRY(describe_index(args->index, &before));
    const stk_status status = before.place == STK_JPEG_INDEX_FOLDER
                                  ? fill_index(args, before.entries, &manifest)
                                  : write_manifest_alone(args, &manifest);
    cli_free_manifest(&manifest);
    return status;
}

const cli_command cli_index = {
    .name = "index",
    .summary = "Count the samples of shards, and fill the JPEG index, ahead of training.",
    .details = "The JPEG index is filled only if it has a folder. Train with jpeg_index, or\n"
               "STOKER_JPEG_INDEX, set to the same one.",
    .options = options,
    .args_size = sizeof(index_args),
    .run = run,
};
