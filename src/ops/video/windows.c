#include "ops/video/windows.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/limit.h"

#include <inttypes.h>
#include <stdio.h>

const stk_param stk_window_reader_params[] = {
    STK_GROUP(stk_window_reader_args, shared, stk_video_reader_params),
    STK_ORIENTATION_PARAM(stk_video_reader_args, false),
    STK_PARAM(INT, stk_window_reader_args, sequence_length, .required = true, .min = 1,
              .max = INT32_MAX, .doc = "Number of frames in a clip."),
    STK_PARAM(INT, stk_window_reader_args, step, .value = -1, .min = INT32_MIN, .max = INT32_MAX,
              .doc = "Distance between the starts of neighbouring clips. Unless it is positive, "
                     "it is `sequence_length` times `stride`."),
    STK_PARAM(INT, stk_window_reader_args, stride, .value = 1, .min = 1, .max = INT32_MAX,
              .doc = "Distance between the frames of a clip."),
    {0},
};

typedef struct {
    stk_video_list list; /* first, as in each reader of files */
    stk_window_rules rules;
    int64_t step, reach; /* `reach` is how many frames a window needs */
    int32_t *frame_counts;
    int64_t *first_samples; /* of each file, and then the number of all */
} window_reader;

stk_status stk_infer_windows(stk_workspace *ws)
{
    const stk_window_reader_args *args = stk_args(ws);

    STK_TRY(stk_check_limit(STK_LIMIT_CLIP_FRAMES, args->sequence_length));
    return stk_infer_video_reader(ws, 1);
}

/* A video that cannot be read is one sample, which then fails as a bad image would. */
static int64_t count_windows(const window_reader *reader, int64_t frames)
{
    if (frames == STK_UNREADABLE)
        return 1;
    return frames < reader->reach ? 0 : (frames - reader->reach) / reader->step + 1;
}

typedef struct {
    stk_workspace *ws;
    char task[64];
} progress;

static stk_status report(void *context, double done)
{
    const progress *p = context;

    return stk_report_progress(p->ws, p->task, done);
}

/* The videos of some sort, and one of them. */
typedef struct {
    size_t count;
    stk_path first;
} tally;

static void add_to(tally *t, const window_reader *reader, size_t file)
{
    if (t->count++ == 0)
        stk_path_table_get(&reader->list.listing.paths, file, &t->first);
}

static stk_status report_short_videos(stk_workspace *ws, const window_reader *reader,
                                      const tally *too_short)
{
    const size_t files = reader->list.listing.paths.count;
    char text[PATH_MAX + 256];

    if (too_short->count == 0)
        return STK_OK;
    snprintf(text, sizeof text,
             "%zu of %zu videos give no clip, since they have fewer than %" PRId64
             " frames to read, such as \"%s\"; %s",
             too_short->count, files, reader->reach, too_short->first.full,
             reader->reach > 1 ? reader->rules.padding_advice : "check their starts and ends");
    if (too_short->count == files)
        return stk_fail(STK_ERROR_DATA, "%s", text);
    stk_warn(ws, "%s", text);
    return STK_OK;
}

static stk_status number_samples(stk_workspace *ws, window_reader *reader)
{
    const size_t files = reader->list.listing.paths.count;
    tally too_short = {0}, unreadable = {0};

    STK_TRY(STK_NEW(reader->first_samples, files + 1));
    for (size_t i = 0; i < files; i++) {
        const int64_t windows = count_windows(reader, reader->frame_counts[i]);
        reader->first_samples[i + 1] = reader->first_samples[i] + windows;
        if (windows == 0)
            add_to(&too_short, reader, i);
        if (reader->frame_counts[i] == STK_UNREADABLE)
            add_to(&unreadable, reader, i);
    }
    if (unreadable.count > 0)
        stk_warn(ws,
                 "%zu of %zu videos cannot be read, such as \"%s\"; each counts as one bad sample. "
                 "`stoker check` tells why",
                 unreadable.count, files, unreadable.first.full);
    return report_short_videos(ws, reader, &too_short);
}

stk_status stk_open_windows(stk_workspace *ws, stk_window_rules rules, void **state)
{
    const stk_window_reader_args *args = stk_args(ws);
    const int64_t length = args->sequence_length * args->stride;
    window_reader *reader = NULL;
    progress p = {.ws = ws};

    STK_TRY(STK_NEW(reader, 1));
    *state = reader;
    reader->rules = rules;
    reader->step = args->step > 0 ? args->step : length;
    reader->reach = rules.padding != STK_PAD_NONE ? 1
                    : rules.needs_last_stride     ? length
                                                  : length - args->stride + 1;
    STK_TRY(stk_list_videos(ws, rules.ranges, &reader->list));
    stk_listing *listing = &reader->list.listing;
    STK_TRY(STK_NEW(reader->frame_counts, listing->paths.count));
    snprintf(p.task, sizeof p.task, "Counting the frames of %zu video%s", listing->paths.count,
             listing->paths.count == 1 ? "" : "s");
    STK_TRY(report(&p, 0));
    STK_TRY(stk_count_frames(&reader->list, (stk_scan_listener){report, &p}, reader->frame_counts));
    STK_TRY(report(&p, 1));
    listing->fingerprint = stk_hash_bytes(listing->fingerprint, reader->frame_counts,
                                          listing->paths.count * sizeof(int32_t));
    return number_samples(ws, reader);
}

void stk_close_windows(void *state)
{
    window_reader *reader = state;

    if (!reader)
        return;
    stk_free_video_list(&reader->list);
    stk_free(reader->frame_counts);
    stk_free(reader->first_samples);
    stk_free(reader);
}

void stk_describe_windows(const void *state, stk_reader_info *info)
{
    const window_reader *reader = state;

    info->epoch_size = reader->first_samples[reader->list.listing.paths.count];
    info->fingerprint = reader->list.listing.fingerprint;
}

typedef struct {
    size_t file;
    int64_t start;
} window;

static window find_window(const window_reader *reader, int64_t index)
{
    size_t low = 0, high = reader->list.listing.paths.count;

    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        *(reader->first_samples[middle] <= index ? &low : &high) = middle;
    }
    return (window){low, (index - reader->first_samples[low]) * reader->step};
}

static stk_status choose(stk_workspace *ws, stk_span span, const void *context,
                         stk_selection *selection, stk_clip *head)
{
    const stk_window_reader_args *args = stk_args(ws);
    const window_reader *reader = stk_state(ws);
    const window *w = context;
    const int32_t counted = reader->frame_counts[w->file];

    if (counted == STK_UNREADABLE)
        return stk_fail(STK_ERROR_DATA, "the video could not be read when the pipeline was built");
    if (span.count != counted) {
        stk_forget_frame_counts(&reader->list);
        return stk_flag_error(stk_fail(STK_ERROR_DATA,
                                       "the video has changed: it has %" PRId64 " frames, and had "
                                       "%d when they were counted; build the pipeline again",
                                       span.count, counted),
                              STK_CHANGED);
    }
    head->float_white = reader->rules.float_white;
    return stk_select_window(ws, span, w->start, args->sequence_length, args->stride,
                             reader->rules.padding, selection);
}

stk_status stk_read_window(stk_workspace *ws, int64_t index)
{
    const window_reader *reader = stk_state(ws);
    const window w = find_window(reader, index);

    return stk_read_video(ws, &reader->list, w.file, choose, &w);
}
