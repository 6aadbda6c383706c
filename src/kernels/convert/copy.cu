#include "base/arith.h"
#include "kernels/common/words_cuda.h"
#include "kernels/convert/copy_cuda.h"

/* In 32 bits where they suffice, which is several times faster. Neither may be negative. */
STK_DEVICE int64_t quotient(int64_t a, int64_t b)
{
    if (a < b)
        return 0;
    return a >> 32 ? a / b : (int64_t)((uint32_t)a / (uint32_t)b);
}

STK_DEVICE uint32_t load_unit(const uint8_t *from, int unit)
{
    return unit == 4 ? *(const uint32_t *)from : unit == 2 ? *(const uint16_t *)from : *from;
}

STK_DEVICE void store_unit(uint8_t *to, int unit, uint32_t bits)
{
    if (unit == 4)
        *(uint32_t *)to = bits;
    else if (unit == 2)
        *(uint16_t *)to = (uint16_t)bits;
    else
        *to = (uint8_t)bits;
}

/* `rest` units of the group are left at `from`. */
STK_DEVICE void gather(uint32_t *words, const stk_copy_job *job, const uint8_t *from, int64_t rest,
                       int bytes, int unit)
{
    const int64_t step = job->unit_stride, jump = job->group_stride - (job->group_units - 1) * step;
    const int group_units = (int)STK_MIN(job->group_units, 16);
    int left = (int)STK_MIN(rest, 16);
    int64_t offset = 0;

    STK_UNROLL
    for (int i = 0; i < 16; i += unit) {
        if (i < bytes)
            words[i / 4] |= load_unit(from + offset, unit) << 8 * (i % 4);
        offset += left > 1 ? step : jump;
        left = left > 1 ? left - 1 : group_units;
    }
}

/* Copies up to 16 bytes, from byte `first` of a row on. */
STK_DEVICE void copy_piece(const stk_copy_job *job, uint8_t *to, const uint8_t *row, int64_t first,
                           int bytes, int unit)
{
    const int64_t group = quotient(first / unit, job->group_units);
    const int64_t index = first / unit - group * job->group_units, rest = job->group_units - index;
    const uint8_t *from = row + (group * job->group_stride + index * job->unit_stride);
    uint32_t words[4] = {0};

    if (bytes == unit) {
        store_unit(to, unit, load_unit(from, unit));
        return;
    }
    if (bytes == 16 && job->unit_stride == unit && rest >= 16 / unit)
        stk_load_words(words, 4, from);
    else
        gather(words, job, from, rest, bytes, unit);
    if (bytes == 16) {
        const stk_four_words wide = {{words[0], words[1], words[2], words[3]}};
        *(stk_four_words *)to = wide;
        return;
    }
    STK_UNROLL
    for (int i = 0; i < 16; i += unit)
        if (i < bytes)
            store_unit(to + i, unit, words[i / 4] >> 8 * (i % 4));
}

STK_DEVICE void copy_slot(const stk_copy_job *job, uint8_t *to, const uint8_t *from, int64_t slot)
{
    int64_t row = quotient(slot, job->slots_per_row);

    slot -= row * job->slots_per_row;
    for (const stk_copy_axis *axis = job->axes; row > 0; axis++) {
        const int64_t outer = quotient(row, axis->extent), index = row - outer * axis->extent;
        to += index * axis->to_stride;
        from += index * axis->from_stride;
        row = outer;
    }
    const int64_t start = 16 * slot - stk_skew(to, 16), first = STK_MAX(start, 0);
    const int bytes = (int)(STK_MIN(start + 16, job->row_bytes) - first);

    if (bytes <= 0)
        return;
    if (job->unit_bytes == 4)
        copy_piece(job, to + first, from, first, bytes, 4);
    else if (job->unit_bytes == 2)
        copy_piece(job, to + first, from, first, bytes, 2);
    else
        copy_piece(job, to + first, from, first, bytes, 1);
}

STK_KERNEL(copy, stk_copy_job, STK_COPY_THREADS)
{
    uint8_t *to = STK_WRITE(uint8_t, job->to);
    const uint8_t *from = STK_READ(uint8_t, job->from);
    const int64_t first = block * STK_COPY_SLOTS_PER_BLOCK;
    const int64_t end = STK_MIN(first + STK_COPY_SLOTS_PER_BLOCK, job->slots);

    for (int64_t slot = first + thread; slot < end; slot += STK_COPY_THREADS)
        copy_slot(job, to, from, slot);
}
