/* What `stoker check` does to a video, be it a file or bytes. */
#ifndef STK_OPS_SURVEY_VIDEO_CHECKS_H
#define STK_OPS_SURVEY_VIDEO_CHECKS_H

#include "media/library.h"
#include "media/span.h"
#include "ops/survey/survey.h"

#define STK_HUGE_FRAME_PARAM(args)                                                                 \
    STK_PARAM(INT, args, huge, .required = true,                                                   \
              .doc = "A frame with more pixels than this is huge.")

/* Adds why a video could not be opened, unless that is no fault of its content. */
stk_status stk_survey_unopened_video(stk_survey *survey, stk_status status, const stk_video *video);

/* Decodes each frame of the span. */
stk_status stk_survey_video(stk_workspace *ws, stk_survey *survey, const stk_video *video,
                            stk_span span, int64_t huge);

#endif
