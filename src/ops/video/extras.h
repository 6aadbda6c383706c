/* The outputs that may follow a clip and its label: its first frame's number, its frames' times and
 * its sound. */
#ifndef STK_OPS_VIDEO_EXTRAS_H
#define STK_OPS_VIDEO_EXTRAS_H

#include "media/library.h"
#include "ops/video/sampling.h"

typedef enum stk_missing_audio { STK_AUDIO_IS_NEEDED, STK_AUDIO_MAY_BE_SILENCE } stk_missing_audio;

typedef struct stk_extra_args {
    bool enable_frame_num, enable_timestamps, enable_audio;
    int64_t sample_rate, audio_channels;
    stk_missing_audio missing_audio;
} stk_extra_args;

extern const stk_param stk_extra_params[];

static inline int stk_count_extras(const stk_extra_args *args)
{
    return args->enable_frame_num + args->enable_timestamps + args->enable_audio;
}

/* They are the node's last outputs. */
stk_status stk_describe_extras(stk_workspace *ws, const stk_extra_args *args, int64_t clip_count);
stk_status stk_give_extras(stk_workspace *ws, const stk_extra_args *args, const stk_video *video,
                           const stk_selection *selection);

#endif
