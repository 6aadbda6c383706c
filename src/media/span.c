#include "media/span.h"

#include "base/arith.h"

#include <math.h>

#define TOLERANCE 1e-3

static double duration_of(stk_span span)
{
    return span.times[span.count] - span.times[0];
}

double stk_time_of_frame(stk_span span, int64_t frame)
{
    if (frame <= span.count)
        return span.times[frame] - span.times[0];
    return duration_of(span) * (double)frame / (double)span.count;
}

/* The last frame that begins no later; -1 before the first. */
static int64_t last_by(stk_span span, double seconds)
{
    int64_t low = -1, high = span.count;

    if (seconds >= duration_of(span))
        return (int64_t)fmin(fmax(seconds / duration_of(span), 1) * (double)span.count, INT32_MAX);
    while (high - low > 1) {
        const int64_t middle = (low + high) / 2;
        *(stk_time_of_frame(span, middle) <= seconds ? &low : &high) = middle;
    }
    return low;
}

int64_t stk_frame_at_time(stk_span span, double seconds, bool rounds_up)
{
    /* Arguments are float32. A high-speed camera's frames may be closer than the tolerance. */
    const double slack =
        fmin(TOLERANCE, duration_of(span) / (double)span.count / 4) + fabs(seconds) * 0x1p-24;

    return rounds_up ? last_by(span, seconds - slack) + 1 : last_by(span, seconds + slack);
}

static int64_t find_bound(stk_span whole, double bound, bool counts_frames, bool rounds_up)
{
    const double count = (double)whole.count;

    bound += bound >= 0 ? 0 : counts_frames ? count : duration_of(whole);
    const double frame = !counts_frames ? (double)stk_frame_at_time(whole, bound, rounds_up)
                         : rounds_up    ? ceil(bound)
                                        : floor(bound);
    return (int64_t)STK_CLAMP(frame, 0, count);
}

stk_span stk_cut_span(stk_span whole, double start, double end, stk_range_rule rule)
{
    const int64_t first = find_bound(whole, start, rule.counts_frames, rule.rounds_start_up);
    const int64_t stop =
        end == 0 ? whole.count : find_bound(whole, end, rule.counts_frames, rule.rounds_end_up);

    return stk_subspan(whole, first, STK_MAX(stop, first));
}
