#include "ops/readers/listing.h"
#include "ops/video/video_files.h"

typedef struct {
    stk_video_reader_args shared;
    stk_range_args ranges;
    stk_sampling_args choice;
} reader_args;

static const stk_param choice_params[] = {
    STK_SAMPLING_PARAM("random"),
    STK_PADDING_PARAM(stk_sampling_args,
                      "With \"none\", a single clip from the start ends early. Otherwise, and by "
                      "default, a video that is too short is a bad sample.",
                      .optional = true),
    {0},
};

static const stk_param params[] = {
    STK_GROUP(reader_args, shared, stk_video_reader_params),
    STK_ORIENTATION_PARAM(stk_video_reader_args, true),
    STK_GROUP(reader_args, ranges, stk_range_params),
    STK_GROUP(reader_args, choice, stk_sampling_params),
    STK_GROUP(reader_args, choice, choice_params),
    {0},
};

static stk_status infer(stk_workspace *ws)
{
    const reader_args *args = stk_args(ws);

    STK_TRY(stk_check_sampling(ws, &args->choice));
    return stk_infer_video_reader(ws, args->choice.num_clips);
}

static stk_status open_reader(stk_workspace *ws, void **state)
{
    const reader_args *args = stk_args(ws);

    return stk_open_video_list(ws, &args->ranges, state);
}

static stk_status choose(stk_workspace *ws, stk_span span, const void *context,
                         stk_selection *selection, stk_clip *head)
{
    const stk_sampling_args *args = context;

    (void)head;
    if (span.count == 0)
        return stk_fail(STK_ERROR_DATA, "the video has no frames between the list's start and end");
    return stk_select_frames(ws, args,
                             stk_given(ws, &args->pad_mode) ? args->pad_mode : STK_PAD_REFUSED,
                             span, selection);
}

static stk_status read_sample(stk_workspace *ws, int64_t index)
{
    const reader_args *args = stk_args(ws);

    return stk_read_video(ws, stk_state(ws), (size_t)index, choose, &args->choice);
}

const stk_op stk_op_readers_video_clips = {
    .size = sizeof(stk_op),
    .name = "readers.video_clips",
    .doc = "Reads videos, and gives one sample for each: a clip with the layout FHWC, which is "
           "chosen anew in each epoch, and its label. It opens no video at build. Where a list "
           "gives a start and an end, that part stands for the video.",
    .count_outputs = stk_count_video_outputs,
    .params = params,
    .args_size = sizeof(reader_args),
    .traits = STK_READER_TRAITS,
    .infer = infer,
    .open = open_reader,
    .close = stk_close_video_list,
    STK_LISTING_CALLBACKS,
    .read = read_sample,
    .stages = &stk_video_stages,
};
