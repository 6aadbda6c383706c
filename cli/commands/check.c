/* stoker check: decodes a whole data set, and lists what is wrong or unusual in it. */
#include "data/survey.h"
#include "terminal/output.h"

#include <inttypes.h>

typedef struct {
    cli_data_args source;
    int64_t huge;
    bool strict, json;
} check_args;

static const cli_option options[] = {
    CLI_OPTION(GROUP, check_args, source, .group = cli_data_options),
    CLI_OPTION(NUMBER, check_args, huge, .value = 25, .min = 1, .max = 1 << 20,
               .help = "An image with more megapixels than this is huge."),
    CLI_OPTION(FLAG, check_args, strict,
               .help = "Fail for misnamed, rotated, CMYK and huge files too."),
    CLI_JSON_OPTION(check_args),
    {0},
};

static stk_status report(const cli_survey *survey, bool json)
{
    const int64_t unusual = survey->noted_files - survey->faulty_files;

    if (json)
        return cli_print_json(json_pack("{sI sI sI so sO}", "files", (json_int_t)survey->files,
                                        "faulty", (json_int_t)survey->faulty_files, "unusual",
                                        (json_int_t)unusual, "counts", cli_describe_counts(survey),
                                        "findings", survey->findings));
    printf("%sChecked %" PRId64 ": %" PRId64 " fine, %" PRId64 " faulty, %" PRId64 " unusual\n",
           survey->noted_files ? "\n" : "", survey->files, survey->files - survey->noted_files,
           survey->faulty_files, unusual);
    cli_print_counts(survey);
    return STK_OK;
}

static stk_status verdict(const cli_survey *survey, bool strict)
{
    const int64_t failed = strict ? survey->noted_files : survey->faulty_files;

    if (failed)
        return stk_fail(STK_ERROR_DATA, "%" PRId64 " of %" PRId64 " files failed the check", failed,
                        survey->files);
    if (cli_count_of(survey, "incomplete"))
        return stk_fail(STK_ERROR_DATA, "a part of the data set is out of reach");
    return STK_OK;
}

static stk_status run(const void *given)
{
    const check_args *args = given;
    cli_survey survey = {
        .task = "checking",
        .op = "check_image",
        .args = STK_ARGS(STK_NUMBERS("huge", 1e6 * (double)args->huge)),
        .kinds = {CLI_SHARED_KINDS,
                  {"damaged", "decoded with a warning; pixels may be wrong", true},
                  {"incomplete", "a flawed shard, or a broken link", true},
                  {"misnamed", "in another format than the name says"},
                  {"rotated", "upright only with adjust_orientation=True"},
                  {"cmyk", "converted to RGB"},
                  {"huge", "slow to decode"}},
        .gaps_as = "incomplete",
        .prints = !args->json,
        .findings = args->json ? json_array() : NULL,
    };

    stk_status status = cli_run_survey(&survey, &args->source);
    if (status == STK_OK)
        status = report(&survey, args->json);
    json_decref(survey.findings);
    cli_free_names(&survey.shards.names);
    return status == STK_OK ? verdict(&survey, args->strict) : status;
}

const cli_command cli_check = {
    .name = "check",
    .summary = "Decode a whole data set, and list its faulty and unusual files.",
    .details = "The exit code is 3 if any file is faulty.",
    .options = options,
    .args_size = sizeof(check_args),
    .run = run,
};
