/* Jobs for the transform that stk_find_transform() has just given: a spectrum or a matrix. */
#ifndef STK_OPS_AUDIO_GPU_LINES_H
#define STK_OPS_AUDIO_GPU_LINES_H

#include "kernels/spectral/frames.h"

#include <stoker/gpu.h>

/* The twins of transform_lines() and stk_transform_signal(). */
stk_status stk_launch_lines(stk_workspace *ws, stk_lines to, stk_lines from, int64_t count);
stk_status stk_launch_signal(stk_workspace *ws, stk_lines to, const float *signal,
                             const stk_framing *framing);

#endif
