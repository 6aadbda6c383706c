/* Times the normalising kernels on a whole batch, so that large outputs go to memory as they do in
 * a pipeline. Prints the least CPU time per sample over many repeats. */
#include "kernels/normalize/normalize.h"

#include "base/arith.h"
#include "timer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCHES = 3 };

typedef struct {
    const char *name;
    stk_type from, to;
    int64_t out_channels;
    bool planar;
} variant;

/* A mirrored square of `side` pixels out of an RGB image that is four larger. */
static stk_normalization make_job(const variant *v, int64_t side)
{
    static const float mean[] = {124, 116, 104, 0}, factor[] = {0.017f, 0.018f, 0.017f, 1};
    const int64_t in = (int64_t)stk_type_size(v->from), out = (int64_t)stk_type_size(v->to);
    const int64_t pixel = v->planar ? out : v->out_channels * out;

    return (stk_normalization){
        .in = {NULL, v->from, (side + 4) * 3 * in, -3 * in, in},
        .out = {NULL, v->to, side * pixel, pixel, v->planar ? side * side * out : out},
        .height = side,
        .width = side,
        .in_channels = 3,
        .out_channels = v->out_channels,
        .mean = mean,
        .factor = factor,
    };
}

static double microseconds(stk_normalization job, int batch_size, stk_simd level, bool bypass_cache)
{
    const size_t sample =
        (size_t)(job.height * job.width * job.out_channels) * stk_type_size(job.out.type);
    const size_t batch = stk_align_up(sample * (size_t)batch_size, STK_CACHE_LINE);
    char *in = calloc((size_t)job.height + 1, (size_t)job.in.row_stride);
    char *out = aligned_alloc(STK_CACHE_LINE, batch * BATCHES);
    timer t = {0};

    job.bypass_cache = bypass_cache;
    while (in && out && keep_timing(&t)) {
        job.in.data = in + job.in.row_stride;
        for (int i = 0; i < batch_size; i++) {
            job.out.data = out + (size_t)(t.runs % BATCHES) * batch + (size_t)i * sample;
            stk_normalize_with(level, &job);
        }
    }
    free(in);
    free(out);
    return t.least / batch_size;
}

int main(void)
{
    static const variant variants[] = {
        {"uint8 to float32 CHW", STK_UINT8, STK_FLOAT32, 3, true},
        {"uint8 to float16 CHW", STK_UINT8, STK_FLOAT16, 3, true},
        {"uint8 to float32 HWC", STK_UINT8, STK_FLOAT32, 3, false},
        {"uint8 to float16 HWC", STK_UINT8, STK_FLOAT16, 3, false},
        {"uint8 to float16 HWC, padded", STK_UINT8, STK_FLOAT16, 4, false},
        {"uint8 to uint8 CHW", STK_UINT8, STK_UINT8, 3, true},
        {"float32 to float32 CHW", STK_FLOAT32, STK_FLOAT32, 3, true},
    };
    static const struct {
        int side, batch_size;
    } sizes[] = {{28, 256}, {32, 1024}, {224, 4}, {224, 64}};

    printf("%-30s %5s %6s %10s %10s %10s  (us per sample)\n", "", "side", "batch", "portable",
           "vector", "streaming");
    for (size_t v = 0; v < STK_COUNT(variants); v++) {
        for (size_t s = 0; s < STK_COUNT(sizes); s++) {
            const stk_normalization job = make_job(&variants[v], sizes[s].side);
            const int count = sizes[s].batch_size;

            printf("%-30s %5d %6d %10.2f %10.2f %10.2f\n", variants[v].name, sizes[s].side, count,
                   microseconds(job, count, STK_SIMD_NONE, false),
                   microseconds(job, count, stk_simd_level(), false),
                   microseconds(job, count, stk_simd_level(), true));
        }
    }
    return 0;
}
