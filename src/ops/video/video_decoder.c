#include "ops/decoders/encoded_input.h"
#include "ops/video/clip.h"
#include "ops/video/extras.h"

typedef struct {
    stk_sampling_args choice;
    stk_frame_args frame;
    stk_extra_args extras;
} decoder_args;

static const stk_param choice_params[] = {
    STK_SAMPLING_PARAM("start"),
    STK_PADDING_PARAM(stk_sampling_args,
                      "With \"none\", a single clip from the start ends early, and any other is an "
                      "error. The default pads only if `sampling` is \"start\".",
                      .text = "constant"),
    {0},
};

static const stk_param params[] = {
    STK_GROUP(decoder_args, choice, stk_sampling_params),
    STK_GROUP(decoder_args, choice, choice_params),
    STK_GROUP(decoder_args, frame, stk_frame_params),
    STK_ORIENTATION_PARAM(decoder_args, false),
    STK_GROUP(decoder_args, extras, stk_extra_params),
    STK_HINT(BOOL, affine),
    STK_HINT(BOOL, build_index),
    {0},
};

static int count_outputs(const void *args)
{
    return 1 + stk_count_extras(&((const decoder_args *)args)->extras);
}

static stk_status infer(stk_workspace *ws)
{
    const decoder_args *args = stk_args(ws);

    STK_TRY(stk_check_encoded_input(ws));
    STK_TRY(stk_check_sampling(ws, &args->choice));
    STK_TRY(stk_check_frame_args(&args->frame));
    stk_describe_clip(ws);
    return stk_describe_extras(ws, &args->extras, args->choice.num_clips);
}

static stk_status give_outputs(stk_workspace *ws, const stk_video *video)
{
    const decoder_args *args = stk_args(ws);
    const stk_sampling_args *choice = &args->choice;
    const bool may_pad = choice->sampling == STK_FROM_START || stk_given(ws, &choice->pad_mode);
    stk_selection selection;

    STK_TRY(stk_select_frames(ws, choice, may_pad ? choice->pad_mode : STK_PAD_REFUSED,
                              stk_whole_span(&video->info), &selection));
    STK_TRY(stk_give_clip(ws, video, stk_start_clip(video, &args->frame), selection.frames));
    return stk_give_extras(ws, &args->extras, video, &selection);
}

static stk_status run(stk_workspace *ws)
{
    stk_video video;

    STK_TRY(stk_check_encoded_input(ws));
    STK_TRY(stk_open_video_bytes(stk_state(ws), stk_input(ws, 0), &video));
    const stk_status status = give_outputs(ws, &video);
    stk_close_video(&video);
    return status;
}

const stk_op stk_op_decoders_video = {
    .size = sizeof(stk_op),
    .name = "decoders.video",
    .old_names = STK_WORDS("experimental.decoders.video"),
    .doc = "Decodes frames of a video file's bytes, to a clip with the layout FHWC: by default all "
           "of them. Each is bit for bit that frame of a plain decode, and only what they need is "
           "decoded. On the device \"mixed\", the CPU decodes and the GPU converts the colours.",
    .min_inputs = 1,
    .max_inputs = 1,
    .count_outputs = count_outputs,
    .params = params,
    .args_size = sizeof(decoder_args),
    .traits = STK_OP_LOADS | STK_OP_RANDOM | STK_OP_OWN_MEMORY,
    .infer = infer,
    .open = stk_open_video_library,
    .close = stk_close_video_library,
    .run = run,
    .stages = &stk_video_stages,
};
