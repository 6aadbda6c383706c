/* stoker check: decodes a whole data set, and lists what is wrong or unusual in it. */
#include "data/census.h"
#include "data/survey.h"
#include "terminal/output.h"
#include "terminal/waiting.h"

#include <inttypes.h>

enum { BY_NAMES = -1, IMAGES, VIDEOS };

typedef struct {
    cli_data_args source;
    int media;
    int64_t huge;
    bool strict, json;
} check_args;

static const cli_option options[] = {
    CLI_OPTION(GROUP, check_args, source, .group = cli_data_options),
    CLI_OPTION(WORD, check_args, media, .value = BY_NAMES, .words = STK_WORDS("images", "videos"),
               .help = "What to check. By default images, unless DATA has more videos."),
    CLI_OPTION(NUMBER, check_args, huge, .value = 25, .min = 1, .max = 1 << 20,
               .help = "An image or a frame with more megapixels than this is huge."),
    CLI_OPTION(FLAG, check_args, strict,
               .help = "Fail for misnamed, rotated, CMYK and huge files too."),
    CLI_JSON_OPTION(check_args),
    {0},
};

static const cli_survey image_survey = {
    .op = "check_image",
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
    .video_reader = "check_video_files",
    .kinds = {CLI_SHARED_KINDS,
              {"oversized", "past the limit on pixels or on frames", true},
              {"damaged", "some frames cannot be decoded", true},
              {"incomplete", "a flawed shard, or a broken link", true},
              {"rotated", "upright only with adjust_orientation=True"},
              {"huge", "slow to decode"}},
};

static bool checks_videos(const check_args *args)
{
    if (args->media != BY_NAMES)
        return args->media == VIDEOS;
    const cli_census census = cli_take_census(&args->source);
    if (census.videos > census.images && census.images > 0)
        cli_warn("the data has images too; --media images checks those");
    return census.videos > census.images;
}

/* `videos` is NULL for images. */
static stk_status print_report(const cli_survey *survey, json_t *videos, bool json)
{
    const int64_t unusual = survey->noted_files - survey->faulty_files;

    if (json)
        return cli_print_json(json_pack("{sI sI sI so sO* sO}", "files", (json_int_t)survey->files,
                                        "faulty", (json_int_t)survey->faulty_files, "unusual",
                                        (json_int_t)unusual, "counts", cli_describe_counts(survey),
                                        "videos", videos, "findings", survey->findings));
    printf("%sChecked %" PRId64 ": %" PRId64 " fine, %" PRId64 " faulty, %" PRId64 " unusual\n",
           survey->noted_files ? "\n" : "", survey->files, survey->files - survey->noted_files,
           survey->faulty_files, unusual);
    cli_print_counts(survey);
    if (videos)
        cli_print_videos(videos);
    return STK_OK;
}

static stk_status report(cli_survey *survey, bool json)
{
    if (!survey->video_reader)
        return print_report(survey, NULL, json);
    json_t *videos = cli_describe_videos(&survey->videos);
    const stk_status status = videos ? print_report(survey, videos, json) : cli_out_of_memory();
    json_decref(videos);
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
    cli_survey survey = checks_videos(args) ? video_survey : image_survey;

    if (cli_interrupted())
        return STK_TIMED_OUT;
    survey.task = "checking";
    survey.args = STK_ARGS(STK_NUMBERS("huge", 1e6 * (double)args->huge));
    survey.gaps_as = "incomplete";
    survey.prints = !args->json;
    survey.findings = args->json ? json_array() : NULL;
    stk_status status = cli_run_survey(&survey, &args->source);
    if (status == STK_OK)
        status = report(&survey, args->json);
    json_decref(survey.findings);
    cli_free_names(&survey.shards.names);
    cli_free_video_summary(&survey.videos);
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
