#include "ops/video/clip.h"

#include "base/arith.h"
#include "ops/common/arguments.h"

#include <stdlib.h>
#include <string.h>

const stk_param stk_frame_params[] = {
    STK_PARAM(COLOR, stk_frame_args, image_type, .value = STK_RGB,
              .doc = "Colour space of the frames. The video's tags for its matrix and range are "
                     "obeyed, and without them it is BT.601. `YCbCr` gives the stored values, with "
                     "chroma repeated to the full size. `GRAY` has one channel."),
    STK_PARAM(TYPE, stk_frame_args, dtype, .value = STK_UINT8,
              .doc = "Element type of the frames: uint8, uint16 or float32. The last two keep all "
                     "bits of a 10-bit video."),
    STK_PARAM(INTS, stk_frame_args, fill_value, .list = STK_LIST(0), .max = 255, .min_count = 1,
              .max_count = 3,
              .doc = "The colour of frames that pad a clip, from 0 to 255: one value, or one for "
                     "each channel."),
    {0},
};

stk_status stk_check_frame_args(const stk_frame_args *args)
{
    if (args->dtype != STK_UINT8 && args->dtype != STK_UINT16 && args->dtype != STK_FLOAT32)
        return stk_fail(STK_ERROR_ARGUMENT, "'dtype' must be uint8, uint16 or float32, but got %s",
                        stk_type_name(args->dtype));
    if (args->image_type == STK_ANY_COLOR)
        return stk_fail(STK_ERROR_ARGUMENT, "'image_type' must be RGB, BGR, GRAY or YCbCr");
    return stk_check_per_channel("fill_value", args->fill_value.count, "result",
                                 stk_frame_channels(args));
}

stk_clip stk_start_clip(const stk_video *video, const stk_frame_args *args)
{
    const stk_video_info *info = &video->info;
    stk_clip clip = {.video = video->key.low, info->height, info->width, .float_white = 1};

    if (args->adjust_orientation)
        clip.orientation = (stk_orientation){info->flips_y, info->flips_x, info->transposes};
    for (int c = 0; c < stk_frame_channels(args); c++)
        clip.fill[c] = (float)STK_NTH(args->fill_value, c);
    return clip;
}

static int by_value(const void *one, const void *other)
{
    const int64_t a = *(const int64_t *)one, b = *(const int64_t *)other;

    return (a > b) - (a < b);
}

stk_ints stk_sort_frames(stk_ints frames, int64_t *sorted)
{
    int64_t count = 0;

    memcpy(sorted, frames.at, (size_t)frames.count * sizeof *sorted);
    qsort(sorted, (size_t)frames.count, sizeof *sorted, by_value);
    for (int64_t i = 0; i < frames.count; i++)
        if (sorted[i] != STK_FILL_FRAME && (count == 0 || sorted[i] != sorted[count - 1]))
            sorted[count++] = sorted[i];
    return (stk_ints){sorted, count};
}

typedef struct {
    stk_workspace *ws;
    const stk_clip *head;
    stk_ints frames;
} clip_output;

static stk_status allocate_clip(void *context, size_t packet_bytes, void **packets)
{
    const clip_output *out = context;
    const size_t frame_bytes = (size_t)out->frames.count * sizeof(int64_t);
    const int64_t length =
        stk_ceil_div((int64_t)(sizeof(stk_clip) + frame_bytes + packet_bytes), sizeof(int64_t));
    const stk_tensor *tensor = stk_shape_output(out->ws, 0, STK_INT64, 1, &length);

    STK_TRY(stk_allocate_output(out->ws, 0));
    stk_clip *clip = memcpy(tensor->data, out->head, sizeof *clip);
    clip->frame_count = out->frames.count;
    clip->packets = (int64_t)(sizeof *clip + frame_bytes);
    memcpy(stk_clip_frames(clip), out->frames.at, frame_bytes);
    *packets = (char *)clip + clip->packets;
    return STK_OK;
}

stk_status stk_give_clip(stk_workspace *ws, const stk_video *video, stk_clip head, stk_ints frames)
{
    clip_output out = {ws, &head, frames};
    int64_t *room = stk_scratch(ws, (size_t)frames.count * sizeof *room);
    void *no_packets = NULL;

    if (!room)
        return STK_ERROR_MEMORY;
    const stk_ints needed = stk_sort_frames(frames, room);
    if (needed.count == 0)
        return allocate_clip(&out, 0, &no_packets);
    return video->backend->read_packets(&video->file, video->index, needed,
                                        (stk_media_sink){allocate_clip, &out});
}

stk_status stk_open_video_library(stk_workspace *ws, void **state)
{
    return stk_video_library_create(stk_node_storage(ws), (stk_video_library **)state);
}

void stk_close_video_library(void *state)
{
    stk_video_library_destroy(state);
}
