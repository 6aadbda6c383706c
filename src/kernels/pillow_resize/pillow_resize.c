/* Only rows are ever blended, as that fills vectors whatever the channels and the taps. To blend
 * columns, a strip of the image is transposed and the result transposed back. */
#include "kernels/pillow_resize/pillow_resize.h"

#include "base/arith.h"

#include <string.h>

enum { STRIP_ROWS = 32, CHUNK = 96 };

static void blend_chunk(uint8_t *out, const uint8_t *in, int64_t stride, int64_t length,
                        const stk_pillow_taps *taps)
{
    /* Unsigned, so that they may wrap as the vector loops' do. */
    uint32_t sums[CHUNK];

    for (int64_t i = 0; i < length; i++)
        sums[i] = 1 << (STK_PILLOW_BITS - 1);
    for (int64_t k = 0; k < taps->count; k++)
        for (int64_t i = 0; i < length; i++)
            sums[i] += in[k * stride + i] * (uint32_t)taps->weights[k];
    for (int64_t i = 0; i < length; i++)
        out[i] = (uint8_t)STK_CLAMP((int32_t)sums[i] >> STK_PILLOW_BITS, 0, 255);
}

static void blend(stk_byte_rows out, stk_byte_rows in, const stk_pillow_taps *table)
{
    for (int64_t y = 0; y < out.count; y++)
        for (int64_t x = 0; x < out.length; x += CHUNK)
            blend_chunk(out.data + y * out.stride + x, in.data + table[y].first * in.stride + x,
                        in.stride, STK_MIN(CHUNK, out.length - x), &table[y]);
}

static void transpose(uint8_t *out, int64_t out_stride, stk_byte_rows in)
{
    for (int64_t y = 0; y < in.count; y++)
        for (int64_t x = 0; x < in.length; x++)
            out[x * out_stride + y] = in.data[y * in.stride + x];
}

const stk_pillow_loops stk_pillow_loops_portable = {.blend = blend, .transpose = transpose};

static const stk_pillow_loops *loops_for(stk_simd level)
{
    return STK_BY_SIMD(level, &stk_pillow_loops_avx2, &stk_pillow_loops_neon,
                       &stk_pillow_loops_portable);
}

static stk_byte_rows dense_rows(uint8_t *data, int64_t count, int64_t length)
{
    return (stk_byte_rows){data, length, count, length};
}

static size_t strips_size(const stk_pillow_task *task)
{
    return stk_align_up((size_t)(task->in.length + task->out.length) * STRIP_ROWS, STK_CACHE_LINE);
}

static void resize_across(const stk_pillow_task *task, const stk_pillow_loops *loops,
                          stk_byte_rows out, stk_byte_rows in, uint8_t *scratch)
{
    const int64_t height = STK_MIN(in.count, STRIP_ROWS), pixel = task->channels * STRIP_ROWS;
    const stk_byte_rows before = dense_rows(scratch, in.length / task->channels, pixel);
    const stk_byte_rows after =
        dense_rows(scratch + in.length * STRIP_ROWS, task->columns.count, pixel);
    const stk_pillow_taps *table =
        stk_pillow_weigh(&task->x, task->columns, scratch + strips_size(task));

    if (height < STRIP_ROWS)
        memset(before.data, 0, (size_t)in.length * STRIP_ROWS);
    for (int64_t next = 0; next < in.count; next += STRIP_ROWS) {
        const int64_t y = STK_MIN(next, in.count - height); /* the last strip overlaps */

        loops->transpose(before.data, STRIP_ROWS,
                         (stk_byte_rows){in.data + y * in.stride, in.stride, height, in.length});
        loops->blend(after, before, table);
        loops->transpose(out.data + y * out.stride, out.stride,
                         (stk_byte_rows){after.data, STRIP_ROWS, out.length, height});
    }
}

static void resize_down(const stk_pillow_task *task, const stk_pillow_loops *loops,
                        stk_byte_rows out, stk_byte_rows in, uint8_t *scratch)
{
    loops->blend(out, in, stk_pillow_weigh(&task->y, task->rows, scratch));
}

stk_byte_rows stk_pillow_halfway(const stk_pillow_task *task, uint8_t *data)
{
    return task->down_first ? dense_rows(data, task->out.count, task->in.length)
                            : dense_rows(data, task->in.count, task->out.length);
}

static size_t halfway_size(const stk_pillow_task *task)
{
    const stk_byte_rows rows = stk_pillow_halfway(task, NULL);

    return stk_align_up((size_t)rows.count * (size_t)rows.length, STK_CACHE_LINE);
}

size_t stk_pillow_resize_scratch_size(const stk_pillow_task *task)
{
    const size_t across = strips_size(task) + stk_pillow_table_size(&task->x, task->columns.count);
    const size_t down = stk_pillow_table_size(&task->y, task->rows.count);

    return halfway_size(task) + STK_MAX(across, down);
}

void stk_pillow_resize(const stk_pillow_task *task, void *scratch, stk_simd level)
{
    const stk_pillow_loops *loops = loops_for(level);
    const stk_byte_rows halfway = stk_pillow_halfway(task, scratch);
    uint8_t *rest = halfway.data + halfway_size(task);

    if (task->x.in_extent == task->x.out_extent) {
        resize_down(task, loops, task->out, task->in, rest);
    } else if (task->down_first) {
        resize_down(task, loops, halfway, task->in, rest);
        resize_across(task, loops, task->out, halfway, rest);
    } else {
        resize_across(task, loops, halfway, task->in, rest);
        resize_down(task, loops, task->out, halfway, rest);
    }
}
