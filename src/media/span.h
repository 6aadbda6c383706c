/* A stretch of a video's frames, and finding frames by their times. */
#ifndef STK_MEDIA_SPAN_H
#define STK_MEDIA_SPAN_H

#include <stoker/media.h>

/* It counts frames and seconds from its own start. Past its end, frames go on at its mean rate. */
typedef struct stk_span {
    const double *times; /* of its frames in the video, and then of its end */
    int64_t first;       /* in the video */
    int64_t count;
} stk_span;

static inline stk_span stk_whole_span(const stk_video_info *video)
{
    return (stk_span){video->times, 0, video->frame_count};
}

static inline stk_span stk_subspan(stk_span span, int64_t begin, int64_t end)
{
    return (stk_span){span.times + begin, span.first + begin, end - begin};
}

/* These need a span that has frames. */
double stk_time_of_frame(stk_span span, int64_t frame);
/* The frame that is on show at that time, or with `rounds_up`, the first that begins no earlier.
 * Times count as equal within a millisecond, to which some containers round. */
int64_t stk_frame_at_time(stk_span span, double seconds, bool rounds_up);

/* How a list's start and end become frames. */
typedef struct stk_range_rule {
    bool counts_frames; /* and not seconds */
    bool rounds_start_up, rounds_end_up;
} stk_range_rule;

/* The end is left out. Negative numbers count back from the video's end, and an end of 0 is that.
 * The result may be empty. */
stk_span stk_cut_span(stk_span whole, double start, double end, stk_range_rule rule);

#endif
