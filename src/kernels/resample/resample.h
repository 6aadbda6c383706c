/* Separable resampling of images and volumes. */
#ifndef STK_KERNELS_RESAMPLE_RESAMPLE_H
#define STK_KERNELS_RESAMPLE_RESAMPLE_H

#include "kernels/resample/axis.h"
#include "os/simd.h"

enum { STK_MAX_RESAMPLED_AXES = 3 };

/* Resamples two or three neighbouring axes of a tensor. Any axes before them hold separate images,
 * and one axis may follow, for channels. */
typedef struct stk_resample_job {
    int first_axis, axis_count;
    stk_resample_axis axes[STK_MAX_RESAMPLED_AXES];
} stk_resample_job;

/* Any window of a job's result. It has the same bits as that part of the whole. */
typedef struct stk_resample_task {
    const stk_resample_job *job;
    const stk_tensor *out; /* dense and not empty; of the input's type, or float */
    const int64_t *origin; /* of `out` within the whole, for each of its axes */
    /* Just the stk_resample_source() of the window, as uint8, int16, uint16 or float. The last
     * resampled axis and the channels are dense; other strides are free. */
    const stk_tensor *in;
} stk_resample_task;

/* How many images or volumes there are, and where the nth starts in `task->in` or `task->out`. */
int64_t stk_resample_item_count(const stk_resample_task *task);
char *stk_resample_item(const stk_resample_task *task, const stk_tensor *tensor, int64_t n);

bool stk_resample_suits_fixed_point(const stk_resample_task *task);

size_t stk_resample_scratch_size(const stk_resample_task *task);

/* `scratch` is aligned to a cache line. */
void stk_resample(const stk_resample_task *task, void *scratch, stk_simd level);

#endif
