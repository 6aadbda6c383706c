/* Turns a resampling task into jobs for the GPU. */
#ifndef STK_OPS_RESIZE_RESAMPLING_GPU_H
#define STK_OPS_RESIZE_RESAMPLING_GPU_H

#include "kernels/resample/resample.h"

#include <stoker/gpu.h>

/* The input is first read after a barrier, so the caller's own jobs may still be making it. */
stk_status stk_resampling_enqueue(stk_workspace *ws, const stk_resample_task *task);

#endif
