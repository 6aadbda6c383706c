/* From a frame's tags to the matrix that converts it. */
#ifndef STK_OPS_VIDEO_COLORS_H
#define STK_OPS_VIDEO_COLORS_H

#include "kernels/yuv/yuv.h"

#include <stoker/media.h>

/* `white` is the greatest value of the result, whose type is `type`. */
stk_yuv_matrix stk_frame_matrix(const stk_video_frame *frame, stk_color color, stk_type type,
                                float white);
/* One that makes this colour, from 0 to 255, of any frame. */
stk_yuv_matrix stk_fill_matrix(const float fill[3], float white);

#endif
