#include "ops/decoders/encoded_input.h"
#include "ops/survey/video_checks.h"
#include "ops/video/clip.h"

typedef struct {
    int64_t huge;
} check_args;

static const stk_param params[] = {
    STK_HUGE_FRAME_PARAM(check_args),
    {0},
};

static stk_status check_bytes(stk_workspace *ws, stk_survey *survey)
{
    const check_args *args = stk_args(ws);
    stk_video video;
    stk_status status = stk_open_video_bytes(stk_state(ws), stk_input(ws, 0), &video);

    if (status != STK_OK)
        return stk_survey_unopened_video(survey, status, &video);
    status = stk_survey_video(ws, survey, &video, stk_whole_span(&video.info), args->huge);
    stk_close_video(&video);
    return status;
}

static stk_status run(stk_workspace *ws)
{
    stk_survey survey = {0};

    STK_TRY(stk_check_encoded_input(ws));
    if (stk_tensor_volume(stk_input(ws, 0)) == 0)
        stk_survey_add(&survey, "empty", "the sample has no video, or one of 0 bytes");
    else
        STK_TRY(check_bytes(ws, &survey));
    return stk_survey_give(ws, &survey);
}

const stk_op stk_op_check_video = {
    STK_SURVEY_OP,
    .name = "check_video",
    .doc = "Decodes a video's bytes, and gives what is wrong or unusual in it.",
    .params = params,
    .args_size = sizeof(check_args),
    .open = stk_open_video_library,
    .close = stk_close_video_library,
    .run = run,
};
