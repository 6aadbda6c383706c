/* Times the resampling of a second of audio. Prints the least CPU time over many repeats. */
#include "kernels/sinc/sinc.h"

#include "timer.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    int in_rate, out_rate, channels;
    stk_type type;
    bool antialias;
} task;

static double microseconds(task job, stk_simd level)
{
    const double step = (double)job.in_rate / job.out_rate;
    const size_t frame = (size_t)job.channels * stk_type_size(job.type);
    stk_sinc sinc = {
        .filter = stk_design_sinc(16, job.antialias ? step : 1),
        .step = step,
        .drifts = !job.antialias,
        .channels = job.channels,
        .in = {calloc((size_t)job.in_rate, frame), job.type, 0, job.in_rate},
        .out = {calloc((size_t)job.out_rate, frame), job.type, 0, job.out_rate},
    };
    float *table = aligned_alloc(STK_CACHE_LINE, stk_sinc_table_bytes(&sinc.filter));
    void *scratch = malloc(stk_sinc_scratch_bytes(&sinc));
    timer t = {0};

    while (sinc.in.data && sinc.out.data && table && scratch && keep_timing(&t)) {
        if (job.antialias || !sinc.filter.table) /* as the operators do */
            stk_tabulate_sinc(&sinc.filter, table);
        stk_sinc_resample(level, &sinc, scratch);
    }
    free(sinc.in.data);
    free(sinc.out.data);
    free(table);
    free(scratch);
    return t.least;
}

int main(void)
{
    static const task tasks[] = {
        {44100, 16000, 1, STK_FLOAT32, false}, {44100, 16000, 1, STK_INT16, false},
        {44100, 16000, 2, STK_INT16, false},   {44100, 16000, 1, STK_FLOAT32, true},
        {8000, 16000, 1, STK_FLOAT32, false},  {17600, 16000, 1, STK_FLOAT32, true},
    };

    printf("%5s %5s %8s %-8s %9s %10s %10s  (us)\n", "from", "to", "channels", "type", "antialias",
           "portable", "vector");
    for (const task *job = tasks; job < tasks + STK_COUNT(tasks); job++)
        printf("%5d %5d %8d %-8s %9s %10.1f %10.1f\n", job->in_rate, job->out_rate, job->channels,
               stk_type_name(job->type), job->antialias ? "yes" : "no",
               microseconds(*job, STK_SIMD_NONE), microseconds(*job, stk_simd_level()));
    return 0;
}
