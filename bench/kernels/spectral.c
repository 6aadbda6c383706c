/* Times the power spectrum of a frame of audio. Prints the least CPU time over many repeats. */
#include "kernels/spectral/spectral.h"

#include "timer.h"

#include <stdio.h>
#include <stdlib.h>

enum { FRAMES = 256, STEP = 160 };

static double nanoseconds(int32_t size, stk_simd level)
{
    const stk_spectral_kernels *kernels = stk_spectral_kernels_for(level);
    const size_t length = (size_t)FRAMES * STEP + (size_t)size;
    stk_scratch_layout measure = {0};
    stk_fft fft;
    timer t = {0};

    stk_plan_fft(&fft, size, &measure);
    char *tables = aligned_alloc(STK_CACHE_LINE, (size_t)measure.used);
    stk_plan_fft(&fft, size, &(stk_scratch_layout){tables, 0});
    const stk_line_transform transform = {.length = size, .fft = &fft};
    void *scratch = aligned_alloc(STK_CACHE_LINE, (size_t)kernels->scratch_bytes(&transform));
    float *signal = malloc(length * sizeof *signal);
    float *power = malloc(FRAMES * (size_t)stk_bin_count(size) * sizeof *power);

    for (size_t i = 0; signal && i < length; i++)
        signal[i] = sinf((float)i);
    while (tables && scratch && signal && power && keep_timing(&t))
        kernels->transform_lines(&transform, (stk_lines){power, stk_bin_count(size), 1},
                                 (stk_lines){signal, STEP, 1}, FRAMES, scratch);
    free(tables);
    free(scratch);
    free(signal);
    free(power);
    return t.least * 1000 / FRAMES;
}

int main(void)
{
    static const int32_t sizes[] = {256, 400, 441, 512, 1024, 2048};

    printf("%5s %10s %10s  (ns)\n", "nfft", "portable", "vector");
    for (size_t i = 0; i < STK_COUNT(sizes); i++)
        printf("%5d %10.0f %10.0f\n", sizes[i], nanoseconds(sizes[i], STK_SIMD_NONE),
               nanoseconds(sizes[i], stk_simd_level()));
    return 0;
}
