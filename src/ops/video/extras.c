#include "ops/video/extras.h"

#include "base/arith.h"
#include "ops/video/clip.h"

#include <math.h>
#include <string.h>

const stk_param stk_extra_params[] = {
    STK_PARAM(BOOL, stk_extra_args, enable_frame_num,
              .doc = "Adds an output: the number of each clip's first frame, as int32."),
    STK_PARAM(BOOL, stk_extra_args, enable_timestamps,
              .doc = "Adds an output: each frame's time in seconds from the video's first frame, "
                     "as float64. It is -1 for a frame of `fill_value`."),
    STK_PARAM(BOOL, stk_extra_args, enable_audio,
              .doc = "Adds an output: the sound from the time of the clip's first frame to the "
                     "clip's end, as float32. That of several clips is joined, in equal parts."),
    STK_PARAM(INT, stk_extra_args, sample_rate, .value = 16000, .min = 1000, .max = 384000,
              .doc = "The sound is resampled to so many samples for each second."),
    STK_PARAM(INT, stk_extra_args, audio_channels, .value = 1, .min = 1, .max = 2,
              .doc = "The sound is mixed to a vector, or to the shape (samples, 2)."),
    STK_PARAM(CHOICE, stk_extra_args, missing_audio, .choices = STK_WORDS("error", "silence"),
              .text = "error", .doc = "What a video without sound gives."),
    {0},
};

static stk_tensor *shape_sound(stk_workspace *ws, const stk_extra_args *args, int64_t length)
{
    const int64_t shape[] = {length, args->audio_channels};

    return stk_shape_output(ws, stk_output_count(ws) - 1, STK_FLOAT32,
                            args->audio_channels == 1 ? 1 : 2, shape);
}

stk_status stk_describe_extras(stk_workspace *ws, const stk_extra_args *args, int64_t clip_count)
{
    int output = stk_output_count(ws) - stk_count_extras(args);

    if (args->enable_frame_num)
        stk_shape_output(ws, output++, STK_INT32, 1, &clip_count);
    if (args->enable_timestamps)
        stk_shape_output(ws, output, STK_FLOAT64, 1, NULL);
    if (args->enable_audio)
        shape_sound(ws, args, STK_UNKNOWN);
    else if (stk_given(ws, &args->sample_rate) || stk_given(ws, &args->audio_channels) ||
             stk_given(ws, &args->missing_audio))
        return stk_fail(STK_ERROR_ARGUMENT, "'sample_rate', 'audio_channels' and 'missing_audio' "
                                            "need enable_audio=True");
    return STK_OK;
}

static stk_status give_frame_numbers(stk_workspace *ws, int output, const stk_selection *s)
{
    const stk_tensor *out = stk_shape_output(ws, output, STK_INT32, 1, &s->clip_count);

    STK_TRY(stk_allocate_output(ws, output));
    for (int64_t clip = 0; clip < s->clip_count; clip++)
        ((int32_t *)out->data)[clip] =
            (int32_t)s->frames.at[clip * (s->frames.count / s->clip_count)];
    return STK_OK;
}

static stk_status give_times(stk_workspace *ws, int output, const stk_video *video, stk_ints frames)
{
    const stk_tensor *out = stk_shape_output(ws, output, STK_FLOAT64, 1, &frames.count);

    STK_TRY(stk_allocate_output(ws, output));
    for (int64_t i = 0; i < frames.count; i++)
        ((double *)out->data)[i] =
            frames.at[i] == STK_FILL_FRAME ? -1 : video->info.times[frames.at[i]];
    return STK_OK;
}

/* Where a clip is padded, it is silent. */
static stk_status give_sound(stk_workspace *ws, const stk_extra_args *args, const stk_video *video,
                             const stk_selection *s)
{
    const double rate = (double)args->sample_rate, end = stk_time_of_frame(s->span, s->span.count);
    const int64_t length = llround(fmin(s->seconds * rate, INT32_MAX));
    const stk_tensor *out = shape_sound(ws, args, s->clip_count * length);

    STK_TRY(stk_allocate_output(ws, stk_output_count(ws) - 1));
    memset(out->data, 0, stk_tensor_bytes(out));
    for (int64_t clip = 0; clip < s->clip_count; clip++) {
        const double left = round((end - s->starts[clip]) * rate);
        stk_sound_request request = {
            .size = sizeof request,
            .start = s->span.times[0] + s->starts[clip],
            .sample_rate = (int)args->sample_rate,
            .channels = (int)args->audio_channels,
            .length = (int64_t)STK_CLAMP(left, 0, (double)length),
            .samples = (float *)out->data + clip * length * args->audio_channels,
        };
        STK_TRY(video->backend->read_sound(&video->file, video->index, &request));
        if (!request.has_sound && args->missing_audio == STK_AUDIO_IS_NEEDED)
            return stk_fail(STK_ERROR_DATA,
                            "the video has no sound; missing_audio=\"silence\" allows that");
    }
    return STK_OK;
}

stk_status stk_give_extras(stk_workspace *ws, const stk_extra_args *args, const stk_video *video,
                           const stk_selection *selection)
{
    int output = stk_output_count(ws) - stk_count_extras(args);

    if (args->enable_frame_num)
        STK_TRY(give_frame_numbers(ws, output++, selection));
    if (args->enable_timestamps)
        STK_TRY(give_times(ws, output, video, selection->frames));
    return args->enable_audio ? give_sound(ws, args, video, selection) : STK_OK;
}
