/* check_video as a reader, so that no file has to fit in memory. */
#include "ops/common/arguments.h"
#include "ops/readers/listing.h"
#include "ops/survey/video_checks.h"
#include "ops/video/video_files.h"

typedef struct {
    stk_video_reader_args shared; /* Only its files are used. */
    stk_range_args ranges;
    int64_t huge;
} check_args;

static const stk_param file_params[] = {
    STK_PARAM(STRING, stk_file_set_args, file_root, .optional = true,
              .doc = "As for `readers.video_clips`."),
    STK_PARAM(STRING, stk_file_set_args, file_list, .optional = true,
              .doc = "As for `readers.video_clips`. Only the frames in a row's range are decoded."),
    STK_PARAM(STRINGS, stk_file_set_args, files, .optional = true,
              .doc = "The paths or addresses to read."),
    STK_ALL_OF(stk_file_set_params),
    {0},
};

static const stk_param params[] = {
    STK_GROUP(check_args, shared.files, file_params),
    STK_GROUP(check_args, ranges, stk_range_params),
    STK_HUGE_FRAME_PARAM(check_args),
    {0},
};

static stk_status infer(stk_workspace *ws)
{
    const stk_file_set_args *files = &((const check_args *)stk_args(ws))->shared.files;

    STK_TRY(stk_listing_check(ws, files->file_root, files->file_list, &files->files));
    stk_shape_output(ws, 0, STK_UINT8, 1, NULL);
    return stk_check_file_set(ws, files, files->label_texts.count > 0, "files");
}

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
    .size = sizeof(stk_op),
    .name = "check_video_files",
    .doc = "Decodes video files, and gives what is wrong or unusual in each.",
    .outputs = 1,
    .params = params,
    .args_size = sizeof(check_args),
    /* Its time goes to decoding, so it belongs on the workers and not in the I/O stage. */
    .traits = (STK_READER_TRAITS & ~STK_OP_WAITS) | STK_OP_HIDDEN,
    .infer = infer,
    .open = open_reader,
    .close = stk_close_video_list,
    STK_LISTING_CALLBACKS,
    .read = read_sample,
};
