/* Turns a task of Pillow's resizing into jobs for the GPU. */
#ifndef STK_OPS_RESIZE_COMPAT_GPU_H
#define STK_OPS_RESIZE_COMPAT_GPU_H

#include "kernels/pillow_resize/pillow_resize.h"

#include <stoker/gpu.h>

/* A task is for the first frame, and is repeated for the others. */
typedef struct stk_compat_frames {
    int64_t count, in_stride, out_stride;
} stk_compat_frames;

/* The input is first read after a barrier, so the caller's own jobs may still be making it. */
stk_status stk_compat_enqueue(stk_workspace *ws, const stk_pillow_task *task,
                              stk_compat_frames frames);

#endif
