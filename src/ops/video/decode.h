/* What the decoding stage's callbacks for the CPU and the GPU share. */
#ifndef STK_OPS_VIDEO_DECODE_H
#define STK_OPS_VIDEO_DECODE_H

#include "kernels/yuv/yuv_cuda.h"
#include "ops/video/clip.h"
#include "ops/video/colors.h"
#include "ops/video/planes.h"

typedef struct stk_frame_slot {
    int64_t frame;
    int64_t place; /* in its output */
    int output;
} stk_frame_slot;

/* A sample's work. */
typedef struct stk_clip_decoding {
    stk_workspace *ws;
    const stk_clip *clip;
    int64_t height, width; /* of the window of the frames as they are stored */
    stk_plane_cutter cutter;
    float white;
    /* Gets each slot, at least once. Fill frames come last, and their window is NULL. */
    stk_status (*put)(struct stk_clip_decoding *decoding, stk_frame_slot slot,
                      const stk_frame_window *window, const stk_yuv_matrix *matrix);
    stk_frame_slot *slots; /* by their frames */
    int64_t slot_count;
} stk_clip_decoding;

/* Fills in all but `put` and the slots. */
stk_clip_decoding stk_start_decoding(stk_workspace *ws);
stk_status stk_decode_clip(stk_clip_decoding *decoding);

/* A dense output as FHWC, turned to lie as the frames are stored. */
stk_tensor stk_stored_view(const stk_tensor *output, stk_orientation orientation);

/* From mixed.c. */
typedef struct stk_packed_clip {
    stk_yuv_job job; /* but for its addresses and `to_strides` */
    stk_orientation orientation;
} stk_packed_clip;

stk_status stk_pack_clip(stk_workspace *ws);
stk_status stk_unpack_clip(stk_workspace *ws, const void *job);

#endif
