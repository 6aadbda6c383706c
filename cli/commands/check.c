/* stoker check: decodes a whole data set, and lists what is wrong or unusual in it. */
#include "data/census.h"
#include "data/survey.h"
#include "terminal/output.h"
#include "terminal/waiting.h"

#include <inttypes.h>

typedef struct {
    cli_data_args source;
    int media;
    int64_t huge;
    bool strict, json;
} check_args;

static const cli_option options[] = {
    CLI_OPTION(GROUP, check_args, source, .group = cli_data_options),
    CLI_OPTION(WORD, check_args, media, .value = CLI_NO_MEDIA,
               .words = STK_WORDS("images", "videos", "audio"),
               .help = "What to check. By default, what DATA has most of."),
    CLI_OPTION(NUMBER, check_args, huge, .value = 25, .min = 1, .max = 1 << 20,
               .help = "An image or a frame with more megapixels than this is huge."),
    CLI_OPTION(FLAG, check_args, strict,
               .help = "Fail for misnamed, rotated, CMYK, huge and silent files too."),
    CLI_JSON_OPTION(check_args),
    {0},
};

static const cli_survey image_survey = {
    .op = "check_image",
    .media = CLI_IMAGES,
    .kinds = {CLI_IMAGE_KINDS,
              {"damaged", "decoded with a warning; pixels may be wrong", true},
              {"incomplete", "a flawed shard, or a broken link", true},
              {"misnamed", "in another format than the name says"},
              {"rotated", "upright only with adjust_orientation=True"},
              {"cmyk", "converted to RGB"},
              {"huge", "slow to decode"}},
};

static const cli_survey video_survey = {
    .op = "check_video",
    .media = CLI_VIDEOS,
    .file_reader = "check_video_files",
    .kinds = {CLI_SHARED_KINDS,
              {"oversized", "past the limit on pixels or on frames", true},
              {"damaged", "some frames cannot be decoded", true},
              {"incomplete", "a flawed shard, or a broken link", true},
              {"rotated", "upright only with adjust_orientation=True"},
              {"huge", "slow to decode"}},
};

static const cli_survey audio_survey = {
    .op = "check_audio",
    .media = CLI_AUDIO,
    .file_reader = "check_audio_files",
    .kinds = {CLI_SHARED_KINDS,
              {"oversized", "past the limit on samples or on their rate", true},
              {"damaged", "some samples cannot be decoded", true},
              {"incomplete", "a flawed shard, or a broken link", true},
              {"silent", "no sound from start to end"}},
};

static cli_survey survey_of(cli_media media)
{
    return media == CLI_AUDIO ? audio_survey : media == CLI_VIDEOS ? video_survey : image_survey;
}

static void warn_of_others(const cli_census *census, cli_media checked)
{
    char message[128];

    for (cli_media other = 0; other < checked; other++) {
        const char *name = cli_media_infos[other].name;
        snprintf(message, sizeof message, "the data has %s too; --media %s checks those", name,
                 name);
        if (census->of[other])
            cli_warn(message);
    }
}

static cli_media choose_media(const check_args *args)
{
    if (args->media != CLI_NO_MEDIA)
        return args->media;
    const cli_census census = cli_take_census(&args->source);
    const cli_media media = cli_most_common(&census);
    warn_of_others(&census, media);
    return media;
}

/* `summary` is NULL for images. */
static stk_status print_report(const cli_survey *survey, json_t *summary, bool json)
{
    const int64_t unusual = survey->noted_files - survey->faulty_files;

    if (json)
        return cli_print_json(json_pack("{sI sI sI so sO* sO}", "files", (json_int_t)survey->files,
                                        "faulty", (json_int_t)survey->faulty_files, "unusual",
                                        (json_int_t)unusual, "counts", cli_describe_counts(survey),
                                        cli_media_infos[survey->media].name, summary, "findings",
                                        survey->findings));
    printf("%sChecked %" PRId64 ": %" PRId64 " fine, %" PRId64 " faulty, %" PRId64 " unusual\n",
           survey->noted_files ? "\n" : "", survey->files, survey->files - survey->noted_files,
           survey->faulty_files, unusual);
    cli_print_counts(survey);
    if (summary)
        cli_print_summary(summary, survey->media);
    return STK_OK;
}

static stk_status report(cli_survey *survey, bool json)
{
    if (survey->media == CLI_IMAGES)
        return print_report(survey, NULL, json);
    json_t *summary = cli_describe_summary(&survey->summary, survey->media);
    const stk_status status = summary ? print_report(survey, summary, json) : cli_out_of_memory();
    json_decref(summary);
    return status;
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
    const stk_arg *huge = STK_ARGS(STK_NUMBERS("huge", 1e6 * (double)args->huge));
    cli_survey survey = survey_of(choose_media(args));

    if (cli_interrupted())
        return STK_TIMED_OUT;
    survey.task = "checking";
    survey.args = survey.media == CLI_AUDIO ? NULL : huge;
    survey.gaps_as = "incomplete";
    survey.prints = !args->json;
    survey.findings = args->json ? json_array() : NULL;
    stk_status status = cli_run_survey(&survey, &args->source);
    if (status == STK_OK)
        status = report(&survey, args->json);
    json_decref(survey.findings);
    cli_free_names(&survey.shards.names);
    cli_free_summary(&survey.summary);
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
