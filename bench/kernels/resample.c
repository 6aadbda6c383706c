/* Times resampling, weights included. */
#include "kernels/resample/resample.h"
#include "base/alloc.h"
#include "base/arith.h"
#include "timer.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    const char *name;
    int64_t in[2], out[2];
    int64_t window; /* the side of the central square that is wanted, or 0 for all */
    int64_t channels;
    stk_interp filter;
    stk_type in_type, out_type;
} scenario;

static const scenario scenarios[] = {
    {"training, small", {100, 100}, {224, 224}, 0, 3, STK_LINEAR, STK_UINT8, STK_UINT8},
    {"training, typical", {290, 290}, {224, 224}, 0, 3, STK_LINEAR, STK_UINT8, STK_UINT8},
    {"training, large", {500, 500}, {224, 224}, 0, 3, STK_LINEAR, STK_UINT8, STK_UINT8},
    {"validation", {375, 500}, {256, 341}, 224, 3, STK_LINEAR, STK_UINT8, STK_UINT8},
    {"tiny", {24, 24}, {32, 32}, 0, 3, STK_LINEAR, STK_UINT8, STK_UINT8},
    {"one channel", {290, 290}, {224, 224}, 0, 1, STK_LINEAR, STK_UINT8, STK_UINT8},
    {"four channels", {290, 290}, {224, 224}, 0, 4, STK_LINEAR, STK_UINT8, STK_UINT8},
    {"nearest", {290, 290}, {224, 224}, 0, 3, STK_NEAREST, STK_UINT8, STK_UINT8},
    {"cubic", {290, 290}, {224, 224}, 0, 3, STK_CUBIC, STK_UINT8, STK_UINT8},
    {"Lanczos", {290, 290}, {224, 224}, 0, 3, STK_LANCZOS3, STK_UINT8, STK_UINT8},
    {"uint8 to float", {290, 290}, {224, 224}, 0, 3, STK_LINEAR, STK_UINT8, STK_FLOAT32},
    {"uint16", {290, 290}, {224, 224}, 0, 3, STK_LINEAR, STK_UINT16, STK_UINT16},
    {"3 megapixels", {1500, 2000}, {224, 224}, 0, 3, STK_LINEAR, STK_UINT8, STK_UINT8},
    {"12 megapixels", {3000, 4000}, {224, 224}, 0, 3, STK_LINEAR, STK_UINT8, STK_UINT8},
};

static double least_time(const stk_resample_task *task, void *scratch, stk_simd level)
{
    timer t = {0};

    while (keep_timing(&t))
        stk_resample(task, scratch, level);
    return t.least;
}

static bool allocate(stk_tensor *tensor)
{
    stk_tensor_set_dense_strides(tensor);
    tensor->data = stk_aligned_alloc(stk_tensor_bytes(tensor));
    if (tensor->data)
        memset(tensor->data, 77, stk_tensor_bytes(tensor));
    return tensor->data;
}

static bool measure(const scenario *test)
{
    stk_resample_job job = {.axis_count = 2};
    stk_tensor in = {.type = test->in_type, .ndim = 3, .shape[2] = test->channels};
    stk_tensor out = {.type = test->out_type, .ndim = 3, .shape[2] = test->channels};
    int64_t origin[3] = {0};

    for (int i = 0; i < 2; i++) {
        job.axes[i] = (stk_resample_axis){.in_extent = test->in[i],
                                          .out_extent = test->out[i],
                                          .step = (float)test->in[i] / (float)test->out[i],
                                          .filter = test->filter,
                                          .antialias = true};
        out.shape[i] = test->window ? test->window : test->out[i];
        origin[i] = (test->out[i] - out.shape[i]) / 2;
        in.shape[i] =
            stk_resample_source(&job.axes[i], (stk_pixel_span){origin[i], out.shape[i]}).count;
    }
    const stk_resample_task task = {.job = &job, .out = &out, .origin = origin, .in = &in};
    void *scratch = stk_aligned_alloc(stk_resample_scratch_size(&task));
    const bool ready = scratch && allocate(&in) && allocate(&out);

    if (ready)
        printf("%-20s %12.1f %12.1f\n", test->name, least_time(&task, scratch, STK_SIMD_NONE),
               least_time(&task, scratch, stk_simd_level()));
    stk_free(scratch);
    stk_free(in.data);
    stk_free(out.data);
    return ready;
}

int main(void)
{
    printf("%-20s %12s %12s\n", "microseconds", "portable", "vector");
    for (size_t i = 0; i < STK_COUNT(scenarios); i++)
        if (!measure(&scenarios[i])) {
            fprintf(stderr, "%s\n", stk_last_error());
            return 1;
        }
    return 0;
}
