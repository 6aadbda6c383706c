/* check_video as a reader, so that no file has to fit in memory. */
#include "ops/common/arguments.h"
#include "ops/survey/survey_reader.h"
#include "ops/survey/video_checks.h"
#include "ops/video/video_files.h"

typedef struct {
    stk_video_reader_args shared; /* Only its files are used. */
    stk_range_args ranges;
    int64_t huge;
} check_args;

static const stk_param params[] = {
    STK_GROUP(check_args, shared.files, stk_survey_file_params),
    STK_GROUP(check_args, ranges, stk_range_params),
    STK_HUGE_FRAME_PARAM(check_args),
    {0},
};

static stk_status open_reader(stk_workspace *ws, void **state)
{
    const check_args *args = stk_args(ws);

    return stk_open_video_list(ws, &args->ranges, state);
}

static stk_status check_file(stk_workspace *ws, size_t index, stk_survey *survey)
{
    const check_args *args = stk_args(ws);
    char name[PATH_MAX];
    stk_video video;
    stk_span span;
    stk_status status = stk_open_listed_video(stk_state(ws), index, name, &video, &span);

    if (status != STK_OK)
        return video.is_open ? stk_survey_unopened_video(survey, status, &video) : status;
    status = stk_survey_video(ws, survey, &video, span, args->huge);
    stk_close_video(&video);
    return status;
}

static stk_status read_sample(stk_workspace *ws, int64_t index)
{
    const stk_video_list *list = stk_state(ws);
    stk_survey survey = {0};

    STK_TRY(stk_listing_set_source(ws, &list->listing.paths, (size_t)index));
    STK_TRY(check_file(ws, (size_t)index, &survey));
    return stk_survey_give(ws, &survey);
}

const stk_op stk_op_check_video_files = {
    STK_SURVEY_READER,
    .name = "check_video_files",
    .doc = "Decodes video files, and gives what is wrong or unusual in each.",
    .params = params,
    .args_size = sizeof(check_args),
    .open = open_reader,
    .close = stk_close_video_list,
    .read = read_sample,
};
