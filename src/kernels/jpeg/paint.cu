/* A thread makes four pixels that are neighbours in memory, so that it can store whole words. */
#include "kernels/color/fixed_point.h"
#include "kernels/common/words_cuda.h"
#include "kernels/jpeg/arithmetic.h"
#include "kernels/jpeg/jpeg_cuda.h"

enum { PIXELS = 4, THREADS = STK_JPEG_PIXELS_PER_BLOCK / PIXELS };

/* Where a pixel's chroma comes from. A plane has fewer than 2^32 samples. */
typedef struct {
    uint32_t near_row, far_row, near_column, far_column;
    int bias;
} chroma_taps;

STK_DEVICE chroma_taps find_taps(const stk_jpeg_paint_job *job, int x, int y)
{
    const bool across = job->planes.luma_across == 2, down = job->planes.luma_down == 2;
    const uint32_t pitch = (uint32_t)stk_jpeg_plane_pitch(&job->planes, 1);
    const int far_y = down ? STK_CLAMP(stk_far_sample(y), 0, job->last_chroma_row) : y;
    const int far_x = across ? STK_CLAMP(stk_far_sample(x), 0, job->last_chroma_column) : x;
    const chroma_taps taps = {(uint32_t)(y >> down) * pitch, (uint32_t)far_y * pitch,
                              (uint32_t)(x >> across), (uint32_t)far_x,
                              stk_upsampling_bias(across, down, x, y)};

    return taps;
}

STK_DEVICE int blend_down(const int8_t *plane, const chroma_taps *taps, uint32_t column)
{
    return stk_blend_samples(plane[taps->near_row + column], plane[taps->far_row + column]);
}

STK_DEVICE int chroma_at(const int8_t *plane, const chroma_taps *taps)
{
    return stk_upsample_chroma(blend_down(plane, taps, taps->near_column),
                               blend_down(plane, taps, taps->far_column), taps->bias);
}

/* Red is the low byte. */
STK_DEVICE uint32_t rgb_at(const stk_jpeg_paint_job *job, const int8_t *samples, int x, int y)
{
    const stk_jpeg_planes *planes = &job->planes;
    const uint32_t pitch = (uint32_t)stk_jpeg_plane_pitch(planes, 0);
    const int luma = (int)samples[(uint32_t)y * pitch + (uint32_t)x];

    if (planes->count == 1)
        return stk_jpeg_gray(luma) * 0x010101U;
    const chroma_taps taps = find_taps(job, x, y);
    const int cb = chroma_at(samples + stk_jpeg_plane_offset(planes, 1), &taps);
    const int cr = chroma_at(samples + stk_jpeg_plane_offset(planes, 2), &taps);
    return stk_jpeg_red(luma, cr) | (uint32_t)stk_jpeg_green(luma, cb, cr) << 8 |
           (uint32_t)stk_jpeg_blue(luma, cb) << 16;
}

STK_DEVICE uint32_t convert(const stk_jpeg_packet_head *head, uint32_t rgb)
{
    uint32_t pixel = 0;

    STK_UNROLL
    for (int c = 0; c < 3; c++)
        pixel |= (uint32_t)stk_apply_fixed_row(head->from_rgb[c], (uint8_t)rgb, (uint8_t)(rgb >> 8),
                                               (uint8_t)(rgb >> 16))
                 << 8 * c;
    return pixel;
}

STK_DEVICE void store(uint8_t *to, const uint32_t *pixels, int count, int channels)
{
    if (count == PIXELS && channels == 3) {
        const uint32_t words[3] = {pixels[0] | pixels[1] << 24, pixels[1] >> 8 | pixels[2] << 16,
                                   pixels[2] >> 16 | pixels[3] << 8};
        stk_store_words(to, words, 3);
        return;
    }
    STK_UNROLL
    for (int i = 0; i < PIXELS; i++)
        for (int c = 0; i < count && c < channels; c++)
            to[i * channels + c] = (uint8_t)(pixels[i] >> 8 * c);
}

STK_KERNEL(jpeg_paint, stk_jpeg_paint_job, THREADS)
{
    const int64_t first = (block * THREADS + thread) * PIXELS;
    const int count = (int)STK_MIN((int64_t)job->height * job->width - first, (int64_t)PIXELS);

    if (count <= 0)
        return;
    const int8_t *samples = STK_READ(int8_t, job->planes.samples);
    const stk_jpeg_packet_head *head = STK_READ(stk_jpeg_packet_head, job->packet);
    int y = (int)((uint32_t)first / (uint32_t)job->width);
    int x = (int)((uint32_t)first % (uint32_t)job->width);
    uint32_t pixels[PIXELS];

    STK_UNROLL
    for (int i = 0; i < PIXELS; i++) {
        const uint32_t rgb = rgb_at(job, samples, job->left + x, job->top + y);
        pixels[i] = job->converts ? convert(head, rgb) : rgb;
        if (i + 1 < count && ++x == job->width) {
            x = 0;
            y++;
        }
    }
    store(STK_WRITE(uint8_t, job->pixels) + first * job->channels, pixels, count, job->channels);
}
