/* Most of the traffic is the result, so tiles are shaped for wide, coalesced stores. The input is
 * read in bytes through the cache, which serves crops and mirrors alike. The last tile of a row or
 * a column is moved back to fit, and writes some of its neighbour's values again. */
#include "base/arith.h"
#include "kernels/common/words_cuda.h"
#include "kernels/normalize/normalize_cuda.h"

typedef struct {
    const uint8_t *in;
    uint8_t *out;
    const float *mean, *factor;
} pointers;

STK_DEVICE pointers find_row(const stk_normalization *image, int64_t y)
{
    const pointers row = {
        STK_READ(uint8_t, (uintptr_t)image->in.data) + y * image->in.row_stride,
        STK_WRITE(uint8_t, (uintptr_t)image->out.data) + y * image->out.row_stride,
        STK_READ(float, (uintptr_t)image->mean),
        STK_READ(float, (uintptr_t)image->factor),
    };
    return row;
}

/* Where the nth piece of an axis starts. */
STK_DEVICE uint32_t start_of(uint32_t nth, int length, int64_t extent)
{
    return STK_MIN(nth * (uint32_t)length, (uint32_t)(extent - length));
}

STK_DEVICE void make_planar(const stk_normalize_job *job, uint32_t tile, stk_type type)
{
    enum { ROWS = STK_PLANAR_TILE_ROWS, PIXELS = STK_PLANAR_TILE_PIXELS };
    const stk_strided_pixels in = job->image.in, out = job->image.out;
    const int size = stk_packed_size(type), channels = (int)job->image.out_channels;
    const int64_t x = start_of(tile % job->tiles_across, PIXELS, job->image.width);
    const pointers row =
        find_row(&job->image, start_of(tile / job->tiles_across, ROWS, job->image.height));
    uint32_t bytes[ROWS * PIXELS][4] = {{0}};

    STK_UNROLL
    for (int i = 0; i < ROWS * PIXELS; i++) {
        const uint8_t *pixel =
            row.in + (i / PIXELS * in.row_stride + (x + i % PIXELS) * in.pixel_stride);
        STK_UNROLL
        for (int c = 0; c < 3; c++)
            bytes[i][c] = pixel[c];
    }
    STK_UNROLL
    for (int c = 0; c < 4; c++) {
        if (c == channels)
            return;
        const float mean = row.mean[c], factor = row.factor[c];
        STK_UNROLL
        for (int y = 0; y < ROWS; y++) {
            uint32_t words[PIXELS] = {0};

            STK_UNROLL
            for (int i = 0; i < PIXELS; i++)
                stk_pack_float(words, type, i, ((float)bytes[y * PIXELS + i][c] - mean) * factor);
            stk_store_words(row.out + (c * out.channel_stride + y * out.row_stride + x * size),
                            words, size);
        }
    }
}

STK_KERNEL(normalize_planar, stk_normalize_job, STK_NORMALIZE_THREADS)
{
    const uint32_t tile = (uint32_t)(block * STK_NORMALIZE_THREADS + thread);

    if (tile >= job->tiles)
        return;
    if (job->image.out.type == STK_FLOAT32)
        make_planar(job, tile, STK_FLOAT32);
    else
        make_planar(job, tile, STK_FLOAT16);
}

/* A tile may start at any channel, which then recurs every `channels` elements. */
STK_DEVICE void make_interleaved(const stk_normalize_job *job, uint32_t tile, stk_type type,
                                 int channels)
{
    enum { ROWS = STK_INTERLEAVED_TILE_ROWS, WORDS = STK_INTERLEAVED_TILE_BYTES / 4 };
    const stk_strided_pixels in = job->image.in, out = job->image.out;
    const int size = stk_packed_size(type), count = STK_INTERLEAVED_TILE_BYTES / size;
    const uint32_t first = start_of(tile % job->tiles_across, count, job->image.width * channels);
    const pointers row =
        find_row(&job->image, start_of(tile / job->tiles_across, ROWS, job->image.height));
    uint32_t words[ROWS][WORDS] = {{0}};

    STK_UNROLL
    for (int k = 0; k < channels; k++) {
        const uint32_t element = first + (uint32_t)k, x = element / (uint32_t)channels;
        const uint32_t c = channels == 4 ? (uint32_t)k : element % (uint32_t)channels;
        const float mean = row.mean[c], factor = row.factor[c];
        const int64_t start = x * in.pixel_stride + c;

        STK_UNROLL
        for (int i = k; i < count; i += channels) {
            STK_UNROLL
            for (int y = 0; y < ROWS; y++) {
                const int64_t at = start + i / channels * in.pixel_stride + y * in.row_stride;
                const float value = k < 3 ? (float)row.in[at] : 0;
                stk_pack_float(words[y], type, i, (value - mean) * factor);
            }
        }
    }
    STK_UNROLL
    for (int y = 0; y < ROWS; y++)
        stk_store_words(row.out + (y * out.row_stride + (int64_t)first * size), words[y], WORDS);
}

STK_DEVICE void make_interleaved_as(const stk_normalize_job *job, uint32_t tile, stk_type type)
{
    if (job->image.out_channels == 3)
        make_interleaved(job, tile, type, 3);
    else if (job->image.out_channels == 4)
        make_interleaved(job, tile, type, 4);
    else
        make_interleaved(job, tile, type, 1);
}

STK_KERNEL(normalize_interleaved, stk_normalize_job, STK_NORMALIZE_THREADS)
{
    const uint32_t tile = (uint32_t)(block * STK_NORMALIZE_THREADS + thread);

    if (tile >= job->tiles)
        return;
    if (job->image.out.type == STK_FLOAT32)
        make_interleaved_as(job, tile, STK_FLOAT32);
    else
        make_interleaved_as(job, tile, STK_FLOAT16);
}

STK_KERNEL(normalize_pixels, stk_normalize_job, STK_NORMALIZE_THREADS)
{
    const stk_normalization image = job->image;
    const int64_t pixel = block * STK_NORMALIZE_THREADS + thread;

    if (pixel >= image.height * image.width)
        return;
    const pointers row = find_row(&image, pixel / image.width);
    const uint8_t *in = row.in + pixel % image.width * image.in.pixel_stride;
    uint8_t *out = row.out + pixel % image.width * image.out.pixel_stride;

    for (int64_t c = 0; c < image.out_channels; c++) {
        const float value = c < image.in_channels
                                ? stk_load_float(in + c * image.in.channel_stride, image.in.type, 0)
                                : 0;
        stk_store_float(out + c * image.out.channel_stride, image.out.type, 0,
                        (value - row.mean[c]) * row.factor[c]);
    }
}
