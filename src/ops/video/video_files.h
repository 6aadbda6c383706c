/* What the readers of video files share: which files, their labels, and opening one. */
#ifndef STK_OPS_VIDEO_VIDEO_FILES_H
#define STK_OPS_VIDEO_VIDEO_FILES_H

#include "media/counts.h"
#include "ops/readers/file_set.h"
#include "ops/video/clip.h"
#include "ops/video/extras.h"

/* Comes first in each reader's arguments. */
typedef struct stk_video_reader_args {
    stk_file_set_args files;
    stk_frame_args frame;
    stk_extra_args extras;
} stk_video_reader_args;

/* All but `adjust_orientation`. */
extern const stk_param stk_video_reader_params[];

/* `file_list_format` and `file_list_rounding`. */
typedef struct stk_range_args {
    enum { STK_RANGE_IN_SECONDS, STK_RANGE_IN_FRAMES } file_list_format;
    enum { STK_ROUND_OUTWARDS, STK_ROUND_INWARDS, STK_ROUND_UP, STK_ROUND_DOWN } file_list_rounding;
} stk_range_args;

extern const stk_param stk_range_params[];
stk_range_rule stk_range_rule_of(const stk_range_args *args);

/* The outputs are the clip, a label unless only `filenames` are given, and the extras. */
int stk_count_video_outputs(const void *args);
stk_status stk_infer_video_reader(stk_workspace *ws, int64_t clip_count);

/* The list starts as zeros, and is to be freed even if this fails. */
stk_status stk_list_videos(stk_workspace *ws, stk_range_rule rule, stk_video_list *list);
void stk_free_video_list(stk_video_list *list);
/* The same as `open` and `close`, for a reader whose state is just the list. */
stk_status stk_open_video_list(stk_workspace *ws, const stk_range_args *ranges, void **state);
void stk_close_video_list(void *state);

/* Chooses the frames of a sample, and may change the head of its clip. */
typedef stk_status stk_frame_chooser(stk_workspace *ws, stk_span span, const void *context,
                                     stk_selection *selection, stk_clip *head);

/* For `read`: makes all outputs from that file of the list. */
stk_status stk_read_video(stk_workspace *ws, const stk_video_list *list, size_t file,
                          stk_frame_chooser *choose, const void *context);

#endif
