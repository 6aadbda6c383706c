#include "ops/video/sampling.h"

#include "base/arith.h"
#include "base/limit.h"
#include "ops/common/arguments.h"
#include "ops/video/clip.h"

#include <inttypes.h>
#include <math.h>

#define MAX_SECONDS 1e9

const stk_param stk_sampling_params[] = {
    STK_PARAM(
        INT, stk_sampling_args, sequence_length, .optional = true, .per_sample = true, .min = 1,
        .max = INT32_MAX,
        .doc = "Number of frames in a clip. It may be left out only for one clip from the start, "
               "which then goes on to the end."),
    STK_PARAM(INT, stk_sampling_args, stride, .value = 1, .per_sample = true, .min = 1,
              .max = INT32_MAX, .doc = "Distance between the frames of a clip."),
    STK_PARAM(FLOAT, stk_sampling_args, fps, .optional = true, .per_sample = true, .min = 1e-4,
              .max = 1e6,
              .doc = "Instead of `stride`: so many frames for each second, whatever the video's "
                     "own rate. Each is the one that is on show at its time."),
    STK_PARAM(INT, stk_sampling_args, num_clips, .value = 1, .min = 1, .max = INT32_MAX,
              .doc = "Number of clips, which follow each other along the axis F. Those in the "
                     "centre are spread evenly over the video."),
    STK_PARAM(INT, stk_sampling_args, start_frame, .per_sample = true, .max = INT32_MAX,
              .doc = "The first frame that may be taken."),
    STK_PARAM(INT, stk_sampling_args, end_frame, .optional = true, .per_sample = true, .min = 1,
              .max = INT32_MAX, .doc = "The frame after the last that may be taken."),
    STK_PARAM(FLOAT, stk_sampling_args, start_time, .per_sample = true, .max = MAX_SECONDS,
              .doc = "Instead of `start_frame`, in seconds from frame 0."),
    STK_PARAM(FLOAT, stk_sampling_args, end_time, .optional = true, .per_sample = true,
              .max = MAX_SECONDS, .doc = "Instead of `end_frame`, in seconds from frame 0."),
    STK_PARAM(INTS, stk_sampling_args, frames, .optional = true, .per_sample = true,
              .max = INT32_MAX, .min_count = 1,
              .doc = "Instead of all those: the numbers of the frames, in any order and with any "
                     "repeats."),
    STK_PARAM(FLOATS, stk_sampling_args, times, .optional = true, .per_sample = true,
              .max = MAX_SECONDS, .min_count = 1,
              .doc = "Instead of `frames`: the times at which they are on show, in seconds."),
    {0},
};

static bool is_spread(const stk_sampling_args *args)
{
    return args->sampling == STK_EVENLY || args->sampling == STK_BY_SEGMENTS;
}

static bool is_listed(const stk_workspace *ws, const stk_sampling_args *args)
{
    return stk_given(ws, &args->frames) || stk_given(ws, &args->times);
}

static stk_status check_list(const stk_workspace *ws, const stk_sampling_args *args)
{
    const void *others[] = {&args->sequence_length, &args->stride,      &args->fps,
                            &args->num_clips,       &args->start_frame, &args->end_frame,
                            &args->start_time,      &args->end_time,    &args->sampling};

    for (size_t i = 0; i < STK_COUNT(others); i++)
        if (stk_given(ws, others[i]))
            return stk_fail(STK_ERROR_ARGUMENT,
                            "'frames' and 'times' cannot be combined with other ways to choose "
                            "frames, such as 'sequence_length', 'stride' or 'start_frame'");
    return STK_NOT_BOTH(ws, args, frames, times);
}

stk_status stk_check_sampling(const stk_workspace *ws, const stk_sampling_args *args)
{
    const bool has_length = stk_given(ws, &args->sequence_length);

    if (is_listed(ws, args))
        return check_list(ws, args);
    STK_TRY(STK_NOT_BOTH(ws, args, stride, fps));
    STK_TRY(STK_NOT_BOTH(ws, args, start_frame, start_time));
    STK_TRY(STK_NOT_BOTH(ws, args, end_frame, end_time));
    if (args->sampling == STK_FROM_START) {
        STK_TRY(STK_NOT_BOTH(ws, args, sequence_length, end_frame));
        STK_TRY(STK_NOT_BOTH(ws, args, sequence_length, end_time));
    }
    if (!has_length && (args->sampling != STK_FROM_START || args->num_clips > 1))
        return stk_fail(STK_ERROR_ARGUMENT, "'sequence_length' is needed, unless there is one clip "
                                            "and 'sampling' is \"start\"");
    if (is_spread(args) && (stk_given(ws, &args->stride) || stk_given(ws, &args->fps)))
        return stk_fail(STK_ERROR_ARGUMENT, "frames that are spread over the video cannot have a "
                                            "'stride' or an 'fps'");
    return STK_OK;
}

/* Frames are first chosen as places in the span, which may lie past its end. */

typedef struct {
    stk_selection *selection;
    int64_t *places;
    int64_t length; /* of a clip */
} draft;

static stk_status start_draft(stk_workspace *ws, stk_span span, int64_t clips, int64_t length,
                              stk_selection *selection, draft *d)
{
    STK_TRY(stk_check_limit(STK_LIMIT_CLIP_FRAMES, clips * length));
    *d = (draft){selection, stk_scratch(ws, (size_t)(clips * length) * sizeof(int64_t)), length};
    *selection = (stk_selection){span,
                                 {d->places, clips * length},
                                 clips,
                                 .starts = stk_scratch(ws, (size_t)clips * sizeof(double))};
    return d->places && selection->starts ? STK_OK : STK_ERROR_MEMORY;
}

static int64_t pad(int64_t place, int64_t count, stk_padding padding)
{
    const bool repeats_end = padding == STK_PAD_REFLECT_1001 || padding == STK_PAD_SYMMETRIC;
    const int64_t period = STK_MAX(2 * count - (repeats_end ? 0 : 2), 1), phase = place % period;

    if (padding == STK_PAD_EDGE || padding == STK_PAD_REPEAT)
        return count - 1;
    return phase < count ? phase : period - phase - repeats_end;
}

static stk_status fail_too_short(const draft *d)
{
    const stk_selection *s = d->selection;
    int64_t last = 0;

    for (int64_t i = 0; i < s->frames.count; i++)
        last = STK_MAX(last, d->places[i]);
    return stk_fail(STK_ERROR_DATA,
                    "the video is too short: the clip needs frames up to %" PRId64
                    ", but the last is %" PRId64 "; set 'pad_mode', such as to \"edge\"",
                    s->span.first + last, s->span.first + s->span.count - 1);
}

/* Turns the places into frames of the video. Only a single clip in order can end early. */
static stk_status finish_draft(const draft *d, stk_padding padding, bool may_end_early)
{
    stk_selection *s = d->selection;

    for (int64_t i = 0; i < s->frames.count; i++) {
        if (d->places[i] >= s->span.count && padding == STK_PAD_NONE && may_end_early)
            s->frames.count = i;
        else if (d->places[i] >= s->span.count &&
                 (padding == STK_PAD_NONE || padding == STK_PAD_REFUSED))
            return fail_too_short(d);
    }
    for (int64_t *place = d->places; place < d->places + s->frames.count; place++) {
        if (*place < s->span.count)
            *place += s->span.first;
        else if (padding == STK_PAD_CONSTANT)
            *place = STK_FILL_FRAME;
        else
            *place = s->span.first + pad(*place, s->span.count, padding);
    }
    return STK_OK;
}

static void cover(stk_selection *s, int64_t clip, double start, double seconds)
{
    s->starts[clip] = start;
    s->seconds = clip == 0 ? seconds : s->seconds;
}

static void cover_frames(stk_selection *s, int64_t clip, int64_t begin, int64_t end)
{
    const double start = stk_time_of_frame(s->span, begin);

    cover(s, clip, start, stk_time_of_frame(s->span, end) - start);
}

static void place_by_stride(const draft *d, int64_t clip, int64_t start, int64_t stride)
{
    for (int64_t i = 0; i < d->length; i++)
        d->places[clip * d->length + i] = start + i * stride;
    cover_frames(d->selection, clip, start, start + d->length * stride);
}

static void place_by_rate(const draft *d, int64_t clip, double start, double fps)
{
    for (int64_t i = 0; i < d->length; i++)
        d->places[clip * d->length + i] =
            stk_frame_at_time(d->selection->span, start + (double)i / fps, false);
    cover(d->selection, clip, start, (double)d->length / fps);
}

stk_status stk_select_window(stk_workspace *ws, stk_span span, int64_t start, int64_t length,
                             int64_t stride, stk_padding padding, stk_selection *selection)
{
    draft d;

    STK_TRY(start_draft(ws, span, 1, length, selection, &d));
    place_by_stride(&d, 0, start, stride);
    return finish_draft(&d, padding, true);
}

static stk_status select_listed(stk_workspace *ws, const stk_sampling_args *args,
                                stk_padding padding, stk_span span, stk_selection *selection)
{
    int64_t first = INT64_MAX, last = 0;
    draft d;

    STK_TRY(start_draft(ws, span, 1, args->frames.count + args->times.count, selection, &d));
    for (int64_t i = 0; i < d.length; i++) {
        d.places[i] = args->frames.count ? args->frames.at[i]
                                         : stk_frame_at_time(span, args->times.at[i], false);
        first = STK_MIN(first, d.places[i]);
        last = STK_MAX(last, d.places[i]);
    }
    cover_frames(selection, 0, first, last + 1);
    return finish_draft(&d, padding, false);
}

/* The frames that the arguments allow. The end may lie past the span's. */
typedef struct {
    int64_t begin, end;
    double start, stop; /* the same in seconds */
} bounds;

static stk_status find_bounds(const stk_workspace *ws, const stk_sampling_args *args, stk_span span,
                              bounds *b)
{
    const bool starts_by_time = stk_given(ws, &args->start_time);
    const bool ends_by_time = stk_given(ws, &args->end_time);

    b->begin =
        starts_by_time ? stk_frame_at_time(span, args->start_time, false) : args->start_frame;
    b->end = ends_by_time                      ? stk_frame_at_time(span, args->end_time, true)
             : stk_given(ws, &args->end_frame) ? args->end_frame
                                               : span.count;
    b->start = starts_by_time ? args->start_time : stk_time_of_frame(span, b->begin);
    b->stop = ends_by_time ? args->end_time : stk_time_of_frame(span, b->end);
    if (b->begin >= span.count)
        return stk_fail(STK_ERROR_DATA,
                        "the clip starts at frame %" PRId64 ", but the video has %" PRId64
                        " frames, in %.3f s",
                        b->begin, span.count, stk_time_of_frame(span, span.count));
    if (b->end <= b->begin || b->stop <= b->start)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "the clip must end after it starts, but goes from frame %" PRId64
                        " to %" PRId64,
                        b->begin, b->end);
    return STK_OK;
}

static stk_status select_from_start(stk_workspace *ws, const stk_sampling_args *args,
                                    stk_padding padding, stk_span span, bounds b,
                                    stk_selection *selection)
{
    const bool has_rate = stk_given(ws, &args->fps);
    const double fitting = has_rate ? ceil((b.stop - b.start) * args->fps - 0.05)
                                    : (double)stk_ceil_div(b.end - b.begin, args->stride);
    const int64_t length = stk_given(ws, &args->sequence_length)
                               ? args->sequence_length
                               : (int64_t)STK_CLAMP(fitting, 1, INT32_MAX);
    draft d;

    STK_TRY(start_draft(ws, span, args->num_clips, length, selection, &d));
    for (int64_t clip = 0; clip < args->num_clips; clip++)
        if (has_rate)
            place_by_rate(&d, clip, b.start + (double)(clip * length) / args->fps, args->fps);
        else
            place_by_stride(&d, clip, b.begin + clip * length * args->stride, args->stride);
    return finish_draft(&d, padding, args->num_clips == 1);
}

static void place_spread(const draft *d, int64_t clip, const stk_sampling_args *args,
                         stk_random *random)
{
    const int64_t count = d->selection->span.count;
    const double middle = ((double)clip + 0.5) / (double)args->num_clips;

    for (int64_t i = 0; i < d->length; i++) {
        const double within = args->sampling == STK_EVENLY ? middle : stk_random_uniform(random);
        const int64_t place = (int64_t)(((double)i + within) * (double)count / (double)d->length);
        d->places[clip * d->length + i] = STK_MIN(place, count - 1);
    }
    cover_frames(d->selection, clip, 0, count);
}

/* Those from which a whole clip fits, or else the first alone. */
static int64_t count_starts(const stk_sampling_args *args, bool has_rate, stk_span span)
{
    const int64_t gaps = args->sequence_length - 1;
    const double latest = stk_time_of_frame(span, span.count) - (double)gaps / args->fps;
    int64_t starts =
        has_rate ? stk_frame_at_time(span, latest, true) : span.count - gaps * args->stride;

    while (has_rate && starts > 1 &&
           stk_frame_at_time(span, stk_time_of_frame(span, starts - 1) + (double)gaps / args->fps,
                             false) >= span.count)
        starts--;
    return STK_MAX(starts, 1);
}

static void place_whole(const draft *d, int64_t clip, const stk_sampling_args *args, bool has_rate,
                        stk_random *random)
{
    const stk_span span = d->selection->span;
    const int64_t starts = count_starts(args, has_rate, span);
    const int64_t start = args->sampling == STK_AT_RANDOM
                              ? (int64_t)stk_random_below(random, (uint64_t)starts)
                              : (2 * clip + 1) * starts / (2 * args->num_clips);

    if (has_rate)
        place_by_rate(d, clip, stk_time_of_frame(span, start), args->fps);
    else
        place_by_stride(d, clip, start, args->stride);
}

stk_status stk_select_frames(stk_workspace *ws, const stk_sampling_args *args, stk_padding padding,
                             stk_span span, stk_selection *selection)
{
    stk_random random = stk_sample_random(ws);
    bounds b;
    draft d;

    if (is_listed(ws, args))
        return select_listed(ws, args, padding, span, selection);
    STK_TRY(find_bounds(ws, args, span, &b));
    if (args->sampling == STK_FROM_START)
        return select_from_start(ws, args, padding, span, b, selection);
    STK_TRY(start_draft(ws, stk_subspan(span, b.begin, STK_MIN(b.end, span.count)), args->num_clips,
                        args->sequence_length, selection, &d));
    for (int64_t clip = 0; clip < args->num_clips; clip++)
        if (is_spread(args))
            place_spread(&d, clip, args, &random);
        else
            place_whole(&d, clip, args, stk_given(ws, &args->fps), &random);
    STK_TRY(finish_draft(&d, padding, false));
    stk_note_draws(ws, d.places, (int)selection->frames.count);
    return STK_OK;
}
