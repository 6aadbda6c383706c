/* The part of a decoded frame that is to be converted. */
#ifndef STK_OPS_VIDEO_PLANES_H
#define STK_OPS_VIDEO_PLANES_H

#include "kernels/yuv/yuv.h"

#include <stoker/media.h>

/* The planes start with the chroma sample in which the window does. */
typedef struct stk_frame_window {
    stk_yuv_image image;
    int top, left;
} stk_frame_window;

/* What a sample's frames share. `memory` starts as NULL. */
typedef struct stk_plane_cutter {
    stk_workspace *ws;
    int64_t frame_size[2];
    int64_t origin[2], shape[2]; /* of the window */
    bool keeps_values;           /* Chroma is never interpolated. */
    uint8_t *memory;
    size_t memory_bytes;
} stk_plane_cutter;

/* The window lasts until the next call, or as long as the frame. */
stk_status stk_cut_planes(stk_plane_cutter *cutter, const stk_video_frame *frame,
                          stk_frame_window *window);

#endif
