/* Times the colour and noise kernels on one RGB image. Prints the least CPU time of many repeats.
 */
#include "kernels/color/map.h"
#include "kernels/lookup/histogram.h"
#include "kernels/noise/noise.h"
#include "timer.h"

#include <stdio.h>

enum { SIDE = 224, BYTES = SIDE * SIDE * 3 };

static uint8_t grainy[BYTES], flat[BYTES], out[BYTES];
static stk_histogram histograms[3];
static uint32_t words[STK_NOISE_CHUNK];
static float means[STK_NOISE_CHUNK], normals[STK_NOISE_CHUNK], counts[STK_NOISE_CHUNK];

static void intensities(stk_simd level, int64_t pixels)
{
    static const stk_intensity_map map = {STK_UINT8, STK_UINT8, 1.2f, -20};
    stk_map_intensities_with(level, &map, out, grainy, 3 * pixels);
}

static void colors(stk_simd level, int64_t pixels)
{
    static const stk_color_map map = {
        STK_UINT8, STK_UINT8, 3, 3, {{0.9f, 0.2f, 0, 3}, {0, 1.1f, -0.1f, 3}, {0.1f, 0, 1, 3}}};
    stk_map_colors_with(level, &map, out, grainy, pixels);
}

static void grainy_histogram(stk_simd level, int64_t pixels)
{
    (void)level;
    stk_count_values(histograms, grainy, pixels, 3);
}

static void flat_histogram(stk_simd level, int64_t pixels)
{
    (void)level;
    stk_count_values(histograms, flat, pixels, 3);
}

static void random_words(stk_simd level, int64_t pixels)
{
    for (int64_t i = 0; i < 3 * pixels / STK_NOISE_CHUNK; i++)
        stk_noise_kernels_for(level)->bits(words, &(stk_random){0}, (uint64_t)i);
}

static void normal_numbers(stk_simd level, int64_t pixels)
{
    for (int64_t i = 0; i < 3 * pixels / STK_NOISE_CHUNK; i++)
        stk_noise_kernels_for(level)->normals(normals, words);
}

static void poisson_counts(stk_simd level, int64_t pixels)
{
    for (int64_t i = 0; i < 3 * pixels / STK_NOISE_CHUNK; i++)
        stk_noise_kernels_for(level)->poissons(counts, means, normals, words);
}

static double microseconds(void (*work)(stk_simd, int64_t), stk_simd level, int64_t side)
{
    const int64_t repeats = (SIDE / side) * (SIDE / side);
    timer t = {0};

    while (keep_timing(&t))
        for (int64_t i = 0; i < repeats; i++)
            work(level, side * side);
    return t.least / (double)repeats;
}

int main(void)
{
    static const struct {
        const char *name;
        void (*work)(stk_simd level, int64_t pixels);
    } kernels[] = {
        {"scale and shift", intensities},        {"colour matrix", colors},
        {"histogram, grainy", grainy_histogram}, {"histogram, flat", flat_histogram},
        {"random words", random_words},          {"normal numbers", normal_numbers},
        {"Poisson counts", poisson_counts},
    };
    stk_random random = {0};

    for (int i = 0; i < BYTES; i++) {
        grainy[i] = (uint8_t)stk_random_bits(&random);
        flat[i] = 128;
        means[i % STK_NOISE_CHUNK] = (float)grainy[i] / 20;
    }
    printf("%-20s %5s %10s %10s  (us per image)\n", "", "side", "portable", "best");
    for (size_t k = 0; k < STK_COUNT(kernels); k++)
        for (int side = 32; side <= SIDE; side *= 7)
            printf("%-20s %5d %10.2f %10.2f\n", kernels[k].name, side,
                   microseconds(kernels[k].work, STK_SIMD_NONE, side),
                   microseconds(kernels[k].work, stk_simd_level(), side));
    return 0;
}
