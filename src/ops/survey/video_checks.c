#include "ops/survey/video_checks.h"

#include "base/alloc.h"
#include "base/arith.h"

#include <inttypes.h>
#include <stoker/stoker.h>

/* Only the packets of this many frames, from their key frame on, are in memory at a time. */
enum { FRAMES_AT_A_TIME = 256 };

stk_status stk_survey_unopened_video(stk_survey *survey, stk_status status, const stk_video *video)
{
    return stk_survey_add_fault(survey, status, video->file.size == 0 ? "empty" : "broken");
}

static stk_status allocate_packets(void *context, size_t bytes, void **memory)
{
    *memory = *(void **)context = stk_calloc(bytes, 1);
    return *memory ? STK_OK : STK_ERROR_MEMORY;
}

static stk_status ignore_frame(void *context, const stk_video_frame *frame)
{
    (void)context, (void)frame;
    return STK_OK;
}

static stk_status decode_frames(stk_workspace *ws, const stk_video *video, stk_ints frames,
                                void **decoder)
{
    void *packets = NULL;
    stk_status status = video->backend->read_packets(
        &video->file, video->index, frames, (stk_media_sink){allocate_packets, (void *)&packets});
    const stk_decode_request request = {.size = sizeof request,
                                        .packets = packets,
                                        .video = video->key.low,
                                        .frames = frames,
                                        .max_pixels = stk_workspace_options(ws)->max_pixels,
                                        .visit = ignore_frame};

    if (status == STK_OK)
        status = video->backend->decode(decoder, &request);
    stk_free(packets);
    return status;
}

static stk_status decode_span(stk_workspace *ws, const stk_video *video, stk_span span)
{
    int64_t numbers[FRAMES_AT_A_TIME];
    void *decoder = NULL;
    stk_status status = STK_OK;

    for (int64_t done = 0; done < span.count && status == STK_OK; done += FRAMES_AT_A_TIME) {
        const int64_t count = STK_MIN(span.count - done, FRAMES_AT_A_TIME);
        for (int64_t i = 0; i < count; i++)
            numbers[i] = span.first + done + i;
        status = decode_frames(ws, video, (stk_ints){numbers, count}, &decoder);
    }
    video->backend->close_decoder(decoder);
    return status;
}

static void check_header(stk_survey *survey, const stk_video_info *info, int64_t huge)
{
    if (info->flips_y || info->flips_x || info->transposes)
        stk_survey_add(survey, "rotated", "its frames are stored %s",
                       info->transposes                 ? "on their side"
                       : info->flips_y && info->flips_x ? "turned by 180 degrees"
                                                        : "mirrored");
    if (info->height * info->width > huge)
        stk_survey_add(survey, "huge", "its frames have %" PRId64 "x%" PRId64 " pixels",
                       info->width, info->height);
}

/* The size is the upright one. */
static void add_measures(stk_survey *survey, const stk_video_info *info, stk_span span)
{
    stk_survey_add_measures(survey, info->transposes ? info->height : info->width,
                            info->transposes ? info->width : info->height, span.count,
                            span.times[span.count] - span.times[0]);
}

stk_status stk_survey_video(stk_workspace *ws, stk_survey *survey, const stk_video *video,
                            stk_span span, int64_t huge)
{
    if (span.count == 0) {
        stk_survey_add(survey, "empty", "the video has no frames between the list's start and end");
        return STK_OK;
    }
    check_header(survey, &video->info, huge);
    const stk_status status = decode_span(ws, video, span);
    if (status != STK_OK)
        return stk_survey_add_fault(survey, status, "damaged");
    add_measures(survey, &video->info, span);
    return STK_OK;
}
