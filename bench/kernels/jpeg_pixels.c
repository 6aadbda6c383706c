/* Times the JPEG decoder's pixel stage: each kernel on a strip, and the pixel writer on a whole
 * image. Prints the least CPU time of many repeats. No time here depends on the coefficients'
 * values. */
#include "codecs/jpeg/pixel_writer.h"
#include "kernels/jpeg/pixels.h"
#include "timer.h"

#include <stdio.h>

enum { WIDTH = 320, HEIGHT = 256, ROOM = WIDTH + 64, REPEATS = 100 };

static _Alignas(64) int16_t blocks[4 * WIDTH / 8][STK_DCT_SIZE], blended[2][ROOM];
static _Alignas(64) uint16_t quantizers[STK_DCT_SIZE];
static _Alignas(64) int8_t samples[8][ROOM];
static _Alignas(64) uint8_t pixels[HEIGHT * WIDTH * 3], memory[64 * ROOM];

static const stk_sample_row row = {.luma = samples[0],
                                   .chroma = {samples[1], samples[2]},
                                   .blended = {blended[0], blended[1]},
                                   .first = 3,
                                   .count = WIDTH};

static void invert(const stk_jpeg_kernels *kernels)
{
    const stk_dct_run run = {blocks[0], WIDTH / 8, 3, 6, quantizers};

    kernels->invert((int8_t *)samples, ROOM, &run);
}

static void convert_full(const stk_jpeg_kernels *kernels)
{
    kernels->convert_full(pixels, &row);
}

static void convert_halved(const stk_jpeg_kernels *kernels)
{
    for (int c = 0; c < 2; c++)
        kernels->blend_down(blended[c], samples[1 + c], samples[3 + c], WIDTH / 2);
    kernels->convert_halved(pixels, &row);
}

static void time_kernel(const char *name, void (*work)(const stk_jpeg_kernels *), int units)
{
    const stk_simd levels[] = {STK_SIMD_NONE, stk_simd_level()};

    printf("%-32s", name);
    for (size_t i = 0; i < STK_COUNT(levels); i++) {
        timer t = {0};
        while (keep_timing(&t))
            for (int repeat = 0; repeat < REPEATS; repeat++)
                work(stk_jpeg_kernels_for(levels[i]));
        printf("%10.3f", 1e3 * t.least / REPEATS / units);
    }
    printf("\n");
}

static void *take_scratch(void *context, size_t bytes)
{
    size_t *used = context;
    void *taken = memory + *used;

    *used += stk_align_up(bytes, STK_CACHE_LINE);
    return taken;
}

static void time_writer(const char *name, int across, int down, stk_color color)
{
    const stk_jpeg_frame frame = {.height = HEIGHT,
                                  .width = WIDTH,
                                  .component_count = 3,
                                  .luma_across = across,
                                  .luma_down = down,
                                  .mcu_blocks = across * down + 2,
                                  .mcu_columns = WIDTH / 8 / across,
                                  .mcu_rows = HEIGHT / 8 / down};
    timer t = {0};

    while (keep_timing(&t)) {
        size_t used = 0;
        const stk_decoding window = {.height = HEIGHT,
                                     .width = WIDTH,
                                     .color = color,
                                     .pixels = pixels,
                                     .row_stride = (int64_t)WIDTH * stk_color_channels(color, 0),
                                     .scratch = take_scratch,
                                     .context = &used};
        stk_jpeg_pixel_writer *writer = stk_jpeg_pixel_writer_create(&frame, &window, color);
        for (int y = 0; y < frame.mcu_rows; y++)
            stk_jpeg_write_pixels(writer, (int16_t *)blocks);
    }
    printf("%-32s%20.3f\n", name, 1e3 * t.least / (WIDTH * HEIGHT));
}

int main(void)
{
    printf("%-32s%10s%10s\n", "nanoseconds", "portable", "best");
    time_kernel("inverse DCT, a block", invert, WIDTH / 8);
    time_kernel("colour, a pixel", convert_full, WIDTH);
    time_kernel("upsampling and colour, a pixel", convert_halved, WIDTH);
    time_writer("writer 4:4:4, a pixel", 1, 1, STK_RGB);
    time_writer("writer 4:2:2, a pixel", 2, 1, STK_RGB);
    time_writer("writer 4:4:0, a pixel", 1, 2, STK_RGB);
    time_writer("writer 4:2:0, a pixel", 2, 2, STK_RGB);
    time_writer("writer 4:4:4 to grey, a pixel", 1, 1, STK_GRAY);
    return 0;
}
