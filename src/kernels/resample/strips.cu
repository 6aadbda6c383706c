/* The fixed-point loops of loops.h, bit for bit. The vertical pass leaves a strip
 * transposed in shared memory, so the horizontal one gets all its rows by one load. */
#include "kernels/common/elements_cuda.h"
#include "kernels/resample/resample_cuda.h"

enum { ROWS = STK_STRIP_ROWS, THREADS = STK_RESAMPLE_THREADS };

/* A gap after every eight elements spreads a warp's accesses over the banks. */
STK_DEVICE uint32_t slot_of(uint32_t element)
{
    return element + element / 8;
}

/* Four bytes from anywhere, by aligned loads that reach up to 3 bytes before them and 4 after. */
STK_DEVICE uint32_t load_word(const uint8_t *from)
{
    const uint32_t skew = (uint32_t)(uintptr_t)from % 4;
    const uint32_t *words = (const uint32_t *)(from - skew);

    return (uint32_t)(((uint64_t)words[1] << 32 | words[0]) >> 8 * skew);
}

/* For strips at either end of the image. */
STK_DEVICE uint32_t load_word_within(const uint8_t *in, int32_t at, int32_t bytes)
{
    uint32_t word = 0;

    STK_UNROLL
    for (int i = 0; i < 4; i++)
        word |= (uint32_t)in[STK_MIN(at + i, bytes - 1)] << 8 * i;
    return word;
}

/* Blends the first `width` bytes from each of `starts`, four to a thread. */
STK_DEVICE void blend_rows(stk_four_words *strip, const stk_strips_job *job, const int32_t *starts,
                           int32_t y, int32_t width, int thread, bool at_end)
{
    const uint8_t *in = STK_READ(uint8_t, job->in);
    const stk_four_words *weights = STK_READ(stk_four_words, job->y.fixed) + y / 4;
    const int32_t taps = (int32_t)job->y.taps, pitch = (int32_t)job->y.pitch / 4;
    const int32_t stride = job->in_stride, bytes = job->in_bytes;

    for (int32_t x = 4 * thread; x < width; x += 4 * THREADS) {
        int32_t sums[4][ROWS] = {{0}};

        for (int32_t k = 0; k < taps; k++) {
            const stk_four_words of_tap[2] = {weights[k * pitch], weights[k * pitch + 1]};
            STK_UNROLL
            for (int row = 0; row < ROWS; row++) {
                const int32_t at = starts[row] + k * stride + x;
                const int32_t weight = (int32_t)of_tap[row / 4].words[row % 4];
                const uint32_t word = at_end ? load_word_within(in, at, bytes) : load_word(in + at);
                STK_UNROLL
                for (int i = 0; i < 4; i++)
                    sums[i][row] += ((int8_t)((word ^ 0x80808080U) >> 8 * i) * weight + 64) >> 7;
            }
        }
        STK_UNROLL
        for (int i = 0; i < 4; i++) {
            stk_four_words column;
            STK_UNROLL
            for (int row = 0; row < ROWS; row += 2)
                column.words[row / 2] = (uint16_t)sums[i][row] | (uint32_t)sums[i][row + 1] << 16;
            strip[slot_of((uint32_t)(x + i))] = column;
        }
    }
}

/* Fills the strip for the rows from `y` on, with `width` bytes of the input's from `left` on. */
STK_DEVICE void fill_strip(stk_four_words *strip, const stk_strips_job *job, int32_t y,
                           int32_t left, int32_t width, int thread)
{
    const int64_t *first = STK_READ(int64_t, job->y.first) + y;
    const int32_t to_last_tap = ((int32_t)job->y.taps - 1) * job->in_stride;
    int32_t starts[ROWS];

    STK_UNROLL
    for (int row = 0; row < ROWS; row++)
        starts[row] = job->top + (int32_t)first[row] * job->in_stride + left;
    const int32_t low = STK_MIN(starts[0], starts[ROWS - 1]) + STK_MIN(to_last_tap, 0);
    const int32_t high = STK_MAX(starts[0], starts[ROWS - 1]) + STK_MAX(to_last_tap, 0) + width;
    if (low < 3 || high + 7 > job->in_bytes)
        blend_rows(strip, job, starts, y, width, thread, true);
    else
        blend_rows(strip, job, starts, y, width, thread, false);
}

/* Makes the pixels from (x, y) on, of a strip that begins at the input's column `source`. A thread
 * makes one element of every row. */
STK_DEVICE void blend_columns(const stk_four_words *strip, const stk_strips_job *job, int32_t x,
                              int32_t y, int32_t columns, int32_t source, int thread)
{
    const int32_t channels = job->channels, stride = (int32_t)job->x.count * channels;
    const int32_t taps = (int32_t)job->x.taps, pitch = (int32_t)job->x.pitch;
    const int32_t rows = (int32_t)job->y.count - y;
    const int64_t *first = STK_READ(int64_t, job->x.first) + x;
    const int32_t *weights = STK_READ(int32_t, job->x.fixed) + x;
    uint8_t *out = STK_WRITE(uint8_t, job->out) + (y * stride + x * channels);
    const uint32_t per_channel = job->per_channel;

    for (int32_t element = thread; element < columns * channels; element += THREADS) {
        const int32_t o = (int32_t)((uint32_t)element * per_channel >> 16);
        const int32_t at = ((int32_t)first[o] - source - o) * channels + element;
        int32_t sums[ROWS] = {0};

        for (int32_t k = 0; k < taps; k++) {
            const stk_four_words column = strip[slot_of((uint32_t)(at + k * channels))];
            const int32_t weight = weights[k * pitch + o];
            STK_UNROLL
            for (int row = 0; row < ROWS; row++)
                sums[row] +=
                    ((int16_t)(column.words[row / 2] >> row % 2 * 16) * weight + (1 << 14)) >> 15;
        }
        STK_UNROLL
        for (int row = 0; row < ROWS; row++) {
            const int32_t pixel = STK_MAX((sums[row] + 32 + 128 * 64) >> 6, 0);
            if (row < rows)
                out[row * stride + element] = (uint8_t)STK_MIN(pixel, UINT8_MAX);
        }
    }
}

STK_COOPERATIVE_KERNEL(resample_strips, stk_strips_job, STK_RESAMPLE_THREADS)
{
    STK_SHARED stk_four_words strip[STK_STRIP_ELEMENTS + STK_STRIP_ELEMENTS / 8];
    const int32_t y = (int32_t)((uint32_t)block / job->across) * ROWS;
    const int32_t x = (int32_t)((uint32_t)block % job->across * job->columns);
    const int32_t columns = STK_MIN((int32_t)job->columns, (int32_t)job->x.count - x);
    const int64_t *first = STK_READ(int64_t, job->x.first) + x;
    const int32_t a = (int32_t)first[0], b = (int32_t)first[columns - 1];
    const int32_t source = STK_MIN(a, b), pixels = STK_MAX(a, b) - source + (int32_t)job->x.taps;

    fill_strip(strip, job, y, source * job->channels, pixels * job->channels, thread);
    stk_sync_block();
    blend_columns(strip, job, x, y, columns, source, thread);
}
