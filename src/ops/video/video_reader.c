#include "ops/common/arguments.h"
#include "ops/resize/sizing.h"
#include "ops/video/windows.h"

typedef struct {
    stk_window_reader_args windows;
    int64_t channels;
    bool normalized, pad_sequences, file_list_frame_num, file_list_include_preceding_frame;
    /* Only `resize` reads these. */
    stk_sizing_args sizing;
    stk_resampling_args resampling;
} reader_args;

static const stk_param params[] = {
    STK_GROUP(reader_args, windows, stk_window_reader_params),
    STK_PARAM(INT, reader_args, channels, .value = 3, .min = 1, .max = 3,
              .doc = "Number of channels, which must be that of `image_type`."),
    STK_PARAM(BOOL, reader_args, normalized,
              .doc = "Whether float32 frames go from 0 to 1, and not to 255."),
    STK_PARAM(BOOL, reader_args, pad_sequences,
              .doc =
                  "Also gives the clips that reach past a video's end, padded with `fill_value`."),
    STK_PARAM(BOOL, reader_args, file_list_frame_num,
              .doc = "Whether the starts and ends in `file_list` are numbers of frames, and not "
                     "seconds from the first frame. The frame at the end is left out."),
    STK_PARAM(BOOL, reader_args, file_list_include_preceding_frame,
              .doc = "Whether a start between two frames' times goes to the earlier, and an end to "
                     "the later. By default it is the other way round."),
    STK_HINT(INT, additional_decode_surfaces),
    STK_HINT(BOOL, skip_vfr_check),
    {0},
};

static const stk_param resize_params[] = {
    STK_ALL_OF(params),
    STK_GROUP(reader_args, sizing, stk_sizing_params),
    STK_GROUP(reader_args, resampling, stk_filter_params),
    STK_HINT(INT, minibatch_size),
    STK_HINT(INT, temp_buffer_hint),
    {0},
};

static stk_status infer(stk_workspace *ws)
{
    const reader_args *args = stk_args(ws);
    const stk_frame_args *frame = &args->windows.shared.frame;

    if (stk_given(ws, &args->channels) && args->channels != stk_frame_channels(frame))
        return stk_fail(STK_ERROR_ARGUMENT, "'channels' is %d, but 'image_type' has %d",
                        (int)args->channels, stk_frame_channels(frame));
    if (args->normalized && frame->dtype != STK_FLOAT32)
        return stk_fail(STK_ERROR_ARGUMENT, "'normalized' needs a 'dtype' of float32");
    return stk_infer_windows(ws);
}

static stk_status open_reader(stk_workspace *ws, void **state)
{
    const reader_args *args = stk_args(ws);
    const bool widens = args->file_list_include_preceding_frame && !args->file_list_frame_num;
    const stk_window_rules rules = {
        .ranges = {args->file_list_frame_num, .rounds_start_up = !widens, .rounds_end_up = widens},
        .padding = args->pad_sequences ? STK_PAD_CONSTANT : STK_PAD_NONE,
        .float_white = args->normalized ? 1 : UINT8_MAX,
        .padding_advice = "set pad_sequences=True to pad them"};

    return stk_open_windows(ws, rules, state);
}

const stk_op stk_op_readers_video = {
    STK_WINDOW_READER,
    .name = "readers.video",
    .old_names = STK_WORDS("video_reader"),
    .doc = "Reads videos, and gives each clip that starts at a multiple of `step`, with the layout "
           "FHWC, and then its label. On the device \"gpu\", the CPU decodes and the GPU converts "
           "the colours. For one clip of each video in an epoch, use `readers.video_clips`.",
    .params = params,
    .args_size = sizeof(reader_args),
    .infer = infer,
    .open = open_reader,
    .stages = &stk_video_stages,
};

extern const stk_op stk_op_resize;

static const stk_stages resizing_stages = {&stk_list_frames_op, &stk_decode_frames_op,
                                           .finish = &stk_op_resize};

const stk_op stk_op_readers_video_resize = {
    STK_WINDOW_READER,
    .name = "readers.video_resize",
    .old_names = STK_WORDS("video_reader_resize"),
    .doc = "The same as `readers.video`, followed by `resize`.",
    .params = resize_params,
    .args_size = sizeof(reader_args),
    .infer = infer,
    .open = open_reader,
    .stages = &resizing_stages,
};
