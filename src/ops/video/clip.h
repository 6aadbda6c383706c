/* An encoded clip: what a video operator hands to its decoding stage, as a vector of int64. */
#ifndef STK_OPS_VIDEO_CLIP_H
#define STK_OPS_VIDEO_CLIP_H

#include "codecs/upright.h"
#include "media/library.h"
#include "media/stages.h"

enum { STK_FILL_FRAME = -1 };

typedef struct stk_clip {
    uint64_t video;
    int64_t height, width; /* as stored */
    stk_orientation orientation;
    float float_white; /* in float32 frames */
    float fill[3];     /* from 0 to 255 */
    int64_t packets;   /* how many bytes after this struct's start they are */
    int64_t frame_count;
} stk_clip;

/* They follow the struct: numbers in the video, or STK_FILL_FRAME. */
static inline int64_t *stk_clip_frames(const stk_clip *clip)
{
    return (int64_t *)(clip + 1);
}

/* The arguments that say what frames look like. */
typedef struct stk_frame_args {
    stk_color image_type;
    stk_type dtype;
    stk_ints fill_value;
    bool adjust_orientation;
} stk_frame_args;

/* All but `adjust_orientation`, whose default differs. */
extern const stk_param stk_frame_params[];

#define STK_ORIENTATION_PARAM(args, default_)                                                      \
    {                                                                                              \
        .size = sizeof(stk_param), .kind = STK_PARAM_BOOL, .name = "adjust_orientation",           \
        .offset = offsetof(args, frame.adjust_orientation), .value = (default_),                   \
        .doc = "Whether to turn the frames upright, as a player does with a phone's video."        \
    }

stk_status stk_check_frame_args(const stk_frame_args *args);

static inline int stk_frame_channels(const stk_frame_args *args)
{
    return args->image_type == STK_GRAY ? 1 : 3;
}

/* A clip's head, with no frames yet. */
stk_clip stk_start_clip(const stk_video *video, const stk_frame_args *args);

/* The frames of a list once each, in rising order, without fill frames. `sorted` is as long. */
stk_ints stk_sort_frames(stk_ints frames, int64_t *sorted);

/* Makes output 0 the clip of those frames. */
stk_status stk_give_clip(stk_workspace *ws, const stk_video *video, stk_clip head, stk_ints frames);

static inline void stk_describe_clip(stk_workspace *ws)
{
    stk_shape_output(ws, 0, STK_INT64, 1, NULL);
}

/* `open` and `close` for an operator whose state is a stk_video_library. */
stk_status stk_open_video_library(stk_workspace *ws, void **state);
void stk_close_video_library(void *state);

/* From decode.c. They are not in the registry. */
extern const stk_op stk_list_frames_op, stk_decode_frames_op;
extern const stk_stages stk_video_stages;

#endif
