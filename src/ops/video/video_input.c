#include "base/alloc.h"
#include "base/arith.h"
#include "base/limit.h"
#include "ops/common/describe.h"
#include "ops/video/clip.h"

typedef struct {
    int64_t sequence_length;
    enum { PARTIAL, PAD } last_sequence_policy;
    bool blocking;
    stk_frame_args frame;
} input_args;

static const stk_param params[] = {
    STK_PARAM(INT, input_args, sequence_length, .required = true, .min = 1, .max = INT32_MAX,
              .doc = "Number of frames in a clip."),
    STK_PARAM(CHOICE, input_args, last_sequence_policy, .choices = STK_WORDS("partial", "pad"),
              .text = "partial",
              .doc = "Whether a video's last clip may be short, or is padded with `fill_value`."),
    STK_PARAM(BOOL, input_args, blocking,
              .doc = "An iteration that finds nothing fed waits, instead of failing."),
    STK_GROUP(input_args, frame, stk_frame_params),
    STK_ORIENTATION_PARAM(input_args, false),
    STK_HINT(BOOL, affine),
    STK_HINT(BOOL, no_copy),
    {0},
};

static stk_status infer(stk_workspace *ws)
{
    const input_args *args = stk_args(ws);

    stk_describe_clip(ws);
    STK_TRY(stk_check_limit(STK_LIMIT_CLIP_FRAMES, args->sequence_length));
    return stk_check_frame_args(&args->frame);
}

/* The block has the heads of all clips, and then the packets of the whole video. Each clip reaches
 * from its head to the block's end, so they share those. */
typedef struct {
    const input_args *args;
    const stk_video *video;
    stk_clip_series *series;
    const char *source;
} cutter;

static void write_head(const cutter *c, int64_t number, stk_clip *clip, int64_t packets)
{
    const int64_t length = c->args->sequence_length, first = number * length;
    const int64_t present = STK_MIN(length, c->video->info.frame_count - first);

    *clip = stk_start_clip(c->video, &c->args->frame);
    clip->packets = packets;
    clip->frame_count = c->args->last_sequence_policy == PAD ? length : present;
    for (int64_t i = 0; i < clip->frame_count; i++)
        stk_clip_frames(clip)[i] = i < present ? first + i : STK_FILL_FRAME;
}

static stk_status allocate_series(void *context, size_t packet_bytes, void **packets)
{
    const cutter *c = context;
    stk_clip_series *series = c->series;
    const int64_t head = (int64_t)(sizeof(stk_clip) / sizeof(int64_t)) + c->args->sequence_length;
    const int64_t heads = head * series->count;
    const int64_t words = heads + stk_ceil_div((int64_t)packet_bytes, sizeof(int64_t));
    int64_t *block = series->block = stk_calloc((size_t)words, sizeof *block);

    if (!block || STK_NEW(series->clips, series->count) != STK_OK)
        return STK_ERROR_MEMORY;
    for (int64_t i = 0, at = 0; i < series->count; i++, at += head) {
        write_head(c, i, (stk_clip *)(block + at), (heads - at) * (int64_t)sizeof *block);
        series->clips[i] =
            (stk_tensor){block + at,         STK_INT64, 1, {words - at}, .strides = {sizeof *block},
                         .source = c->source};
    }
    *packets = block + heads;
    return STK_OK;
}

static stk_status read_all_packets(cutter *c)
{
    const stk_video *video = c->video;
    int64_t *frames = NULL;

    STK_TRY(STK_NEW(frames, video->info.frame_count));
    for (int64_t i = 0; i < video->info.frame_count; i++)
        frames[i] = i;
    c->series->count = stk_ceil_div(video->info.frame_count, c->args->sequence_length);
    const stk_status status = video->backend->read_packets(
        &video->file, video->index, (stk_ints){frames, video->info.frame_count},
        (stk_media_sink){allocate_series, c});
    stk_free(frames);
    return status;
}

static stk_status cut(const void *args, void *state, const stk_tensor *fed, stk_clip_series *series)
{
    stk_video video;

    if (!stk_may_be_bytes(fed) || !stk_tensor_is_dense(fed))
        return stk_fail(STK_ERROR_DATA,
                        "expected a batch of one file's bytes (uint8, one axis), but got a sample "
                        "of %s",
                        stk_describe(fed).text);
    STK_TRY(stk_open_video_bytes(state, fed, &video));
    const stk_status status = read_all_packets(&(cutter){args, &video, series, fed->source});
    stk_close_video(&video);
    return status;
}

static const stk_stages stages = {&stk_list_frames_op, &stk_decode_frames_op, .cut = cut};

const stk_op stk_op_experimental_inputs_video = {
    .size = sizeof(stk_op),
    .name = "experimental.inputs.video",
    .doc = "Gives a video that the program feeds as bytes, clip after clip, with the layout FHWC. "
           "One `feed_input` lasts for as many iterations as its clips fill, and the last of those "
           "may have a smaller batch. Only the clips that are under way are decoded.",
    .outputs = 1,
    .params = params,
    .args_size = sizeof(input_args),
    .traits = STK_OP_FED | STK_OP_IMPURE,
    .infer = infer,
    .open = stk_open_video_library,
    .close = stk_close_video_library,
    .stages = &stages,
};
