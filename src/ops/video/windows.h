/* DALI's video readers, whose samples are all the windows of a fixed length in each video. */
#ifndef STK_OPS_VIDEO_WINDOWS_H
#define STK_OPS_VIDEO_WINDOWS_H

#include "ops/video/video_files.h"

/* Comes first in each reader's arguments. */
typedef struct stk_window_reader_args {
    stk_video_reader_args shared;
    int64_t sequence_length, step, stride;
} stk_window_reader_args;

extern const stk_param stk_window_reader_params[];

/* What the readers differ in. */
typedef struct stk_window_rules {
    stk_range_rule ranges;
    stk_padding padding;
    bool needs_last_stride; /* A whole window has room for a stride after its last frame. */
    float float_white;
    const char *padding_advice;
} stk_window_rules;

stk_status stk_infer_windows(stk_workspace *ws);
stk_status stk_open_windows(stk_workspace *ws, stk_window_rules rules, void **state);
void stk_close_windows(void *state);
void stk_describe_windows(const void *state, stk_reader_info *info);
stk_status stk_read_window(stk_workspace *ws, int64_t index);

#define STK_WINDOW_READER                                                                          \
    .size = sizeof(stk_op), .count_outputs = stk_count_video_outputs, .traits = STK_READER_TRAITS, \
    .close = stk_close_windows, .describe_reader = stk_describe_windows, .read = stk_read_window

#endif
