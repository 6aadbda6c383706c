#include "kernels/common/wide_elements_cuda.h"
#include "kernels/normalize/standardize.h"
#include "kernels/reduce/fold_cuda.h"

/* `count` members of a group: those from `first` on, `step` apart. */
typedef struct {
    int64_t first, step, count;
} members;

typedef struct {
    const void *data;
    int64_t origin;               /* the index of the group's first member */
    const stk_grouping *grouping; /* NULL if `members` counts in elements */
} source;

/* Where the nth block starts, of those that lie along the groups or else across them. */
STK_DEVICE int64_t block_start(const stk_grouping *grouping, bool along, int64_t n)
{
    int64_t start = 0;
    int64_t stride = grouping->block.planes * grouping->block.rows * grouping->block.width;

    for (int i = 0; i < grouping->outer_count; i++) {
        const int64_t extent = grouping->outer[i].extent;
        if (along == (grouping->outer[i].group_step == 0)) {
            const int64_t rest = n / extent;
            start += (n - rest * extent) * stride;
            n = rest;
        }
        stride *= extent;
    }
    return start;
}

STK_DEVICE int64_t place_of(source from, int64_t member)
{
    if (!from.grouping)
        return from.origin + member;
    const int64_t outer = member / from.grouping->block.rows;
    const int64_t row = member - outer * from.grouping->block.rows;
    return from.origin + row * from.grouping->block.width + block_start(from.grouping, true, outer);
}

STK_DEVICE double fold_reals(stk_fold_kind kind, source from, stk_type type, members some,
                             double centre)
{
    double total = kind == STK_FOLD_MIN ? INFINITY : kind == STK_FOLD_MAX ? -INFINITY : 0;

    for (int64_t i = 0; i < some.count; i++) {
        const double x =
            stk_load_double(from.data, type, place_of(from, some.first + i * some.step));
        if (kind == STK_FOLD_MIN || kind == STK_FOLD_MAX)
            total = (kind == STK_FOLD_MIN ? x < total : x > total) ? x : total;
        else
            total += kind == STK_FOLD_SUM ? x : (x - centre) * (x - centre);
    }
    return total;
}

STK_DEVICE uint64_t fold_integers(const stk_partials *totals, source from, stk_type type,
                                  members some)
{
    const bool sums = totals->kind == STK_FOLD_INTEGER_SUM;
    /* With these bits flipped, the extreme that is sought is the greatest unsigned number. */
    const uint64_t sign = totals->type == STK_INT64 ? UINT64_C(1) << 63 : 0;
    const uint64_t order = totals->kind == STK_FOLD_MIN ? UINT64_MAX : 0;
    const uint64_t flipped = sums ? 0 : sign ^ order;
    uint64_t total = 0;

    for (int64_t i = 0; i < some.count; i++) {
        const uint64_t x =
            stk_load_integer(from.data, type, place_of(from, some.first + i * some.step)) ^ flipped;
        total = sums ? total + x : x > total ? x : total;
    }
    return total ^ flipped;
}

STK_DEVICE double centre_of(const stk_centres *centres, int64_t group)
{
    if (!centres->data)
        return 0;
    return stk_load_double(STK_READ(char, centres->data), centres->type,
                           centres->per_group ? group : 0);
}

/* The usual types have loops of their own, whose loads can be in flight together. */
STK_DEVICE double fold_any_reals(const stk_fold_job *job, source from, members some, int64_t group)
{
    const double centre = centre_of(&job->centres, group);

    if (!from.grouping && job->type == STK_FLOAT32)
        return fold_reals(job->out.kind, from, STK_FLOAT32, some, centre);
    if (!from.grouping && job->type == STK_FLOAT64)
        return fold_reals(job->out.kind, from, STK_FLOAT64, some, centre);
    return fold_reals(job->out.kind, from, job->type, some, centre);
}

/* Threads go by column, then part, then plane, so that neighbours read neighbours. */
STK_DEVICE void fold_part(const stk_fold_job *job, bool has_outer_axes, int64_t id)
{
    const stk_group_block shape = job->grouping.block;
    const int64_t parts = job->out.parts;
    const int64_t column = id % shape.width, part = id / shape.width % parts;
    const int64_t plane = id / shape.width / parts, group = plane * shape.width + column;
    source from = {STK_READ(char, job->in), column, NULL};
    members some = {part, parts, (job->grouping.group_size - part + parts - 1) / parts};

    if (group >= job->out.groups)
        return;
    if (has_outer_axes) {
        from.grouping = &job->grouping;
        from.origin += plane % shape.planes * shape.rows * shape.width +
                       block_start(from.grouping, false, plane / shape.planes);
    } else {
        from.origin += plane * shape.rows * shape.width;
        some.first *= shape.width;
        some.step *= shape.width;
    }
    const int64_t at = part * job->out.groups + group;
    if (job->out.type == STK_FLOAT64)
        STK_WRITE(double, job->out.data)[at] = fold_any_reals(job, from, some, group);
    else
        STK_WRITE(uint64_t, job->out.data)[at] = fold_integers(&job->out, from, job->type, some);
}

STK_KERNEL(fold_block, stk_fold_job, STK_FOLD_THREADS)
{
    fold_part(job, false, block * STK_FOLD_THREADS + thread);
}

STK_KERNEL(fold_blocks, stk_fold_job, STK_FOLD_THREADS)
{
    fold_part(job, true, block * STK_FOLD_THREADS + thread);
}

typedef struct {
    uint32_t total, squares, count;
} byte_total;

STK_DEVICE void add_byte(byte_total *to, stk_fold_kind kind, uint32_t x)
{
    if (kind == STK_FOLD_MIN)
        to->total = x < to->total ? x : to->total;
    else if (kind == STK_FOLD_MAX)
        to->total = x > to->total ? x : to->total;
    else
        to->total += x;
    to->squares += x * x;
    to->count++;
}

/* For a word that may lie partly outside the plane. */
STK_DEVICE void add_edge(byte_total *totals, stk_fold_kind kind, const uint8_t *plane, int at,
                         int size)
{
    STK_UNROLL
    for (int i = 0; i < 4; i++)
        if (at + i >= 0 && at + i < size)
            add_byte(&totals[i], kind, plane[at + i]);
}

/* The spread about the bytes' own mean, plus that of the mean about the centre: none cancels. */
STK_DEVICE double squares_about(byte_total bytes, double centre)
{
    const double offset = bytes.total - bytes.count * centre;

    return (bytes.count * bytes.squares - bytes.total * bytes.total + offset * offset) /
           bytes.count;
}

STK_DEVICE void store_byte_total(const stk_fold_job *job, stk_fold_kind kind, byte_total bytes,
                                 int plane, int lane)
{
    const int width = (int)job->grouping.block.width, group = plane * width + lane % width;
    const int64_t at = lane / width * job->out.groups + group;
    void *totals = STK_WRITE(void, job->out.data);

    if (kind == STK_FOLD_SQUARES)
        ((double *)totals)[at] = squares_about(bytes, centre_of(&job->centres, group));
    else if (kind == STK_FOLD_SUM)
        ((double *)totals)[at] = bytes.total;
    else
        ((uint64_t *)totals)[at] = bytes.total;
}

/* A plane is read as rows of `lanes` bytes, and a thread takes an aligned word from each row. */
STK_DEVICE void fold_words(const stk_fold_job *job, stk_fold_kind kind, int id)
{
    enum { IN_FLIGHT = 8 };
    const stk_group_block shape = job->grouping.block;
    const int lanes = (int)(job->out.parts * shape.width), size = (int)(shape.rows * shape.width);
    const int plane = 4 * id / lanes, start = plane * size;

    if (plane >= shape.planes)
        return;
    const uint8_t *bytes = STK_READ(uint8_t, job->in) + start;
    const int first = 4 * id % lanes - (int)((job->in + start) % 4);
    const byte_total none = {kind == STK_FOLD_MIN ? 255U : 0U, 0, 0};
    byte_total totals[4] = {none, none, none, none};
    int at = first + lanes;

    add_edge(totals, kind, bytes, first, size);
    for (; at + 4 <= size; at += IN_FLIGHT * lanes) {
        uint32_t words[IN_FLIGHT];
        int count = 0;
        STK_UNROLL
        for (int i = 0; i < IN_FLIGHT; i++) {
            const bool inside = at + i * lanes + 4 <= size;
            words[i] = inside ? *(const uint32_t *)(bytes + at + (int64_t)i * lanes) : 0;
            count += inside;
        }
        STK_UNROLL
        for (int i = 0; i < 4 * IN_FLIGHT; i++)
            if (i / 4 < count)
                add_byte(&totals[i % 4], kind, words[i / 4] >> i % 4 * 8 & 0xFF);
        at -= (IN_FLIGHT - count) * lanes;
    }
    add_edge(totals, kind, bytes, at, size);
    STK_UNROLL
    for (int i = 0; i < 4; i++)
        store_byte_total(job, kind, totals[i], plane, first + i + (first + i < 0 ? lanes : 0));
}

STK_KERNEL(fold_bytes, stk_fold_job, STK_FOLD_THREADS)
{
    const int id = (int)block * STK_FOLD_THREADS + thread;

    if (job->out.kind == STK_FOLD_MIN)
        fold_words(job, STK_FOLD_MIN, id);
    else if (job->out.kind == STK_FOLD_MAX)
        fold_words(job, STK_FOLD_MAX, id);
    else if (job->out.kind == STK_FOLD_SUM)
        fold_words(job, STK_FOLD_SUM, id);
    else
        fold_words(job, STK_FOLD_SQUARES, id);
}

STK_DEVICE double result_of(const stk_finish_job *job, double total)
{
    double result = total / job->divisor;

    if (job->takes_root)
        result = sqrt(result + job->epsilon);
    if (job->inverts)
        result = stk_scale_over(job->scale, result);
    return job->type <= STK_INT64 ? trunc(result) : result;
}

STK_KERNEL(finish_fold, stk_finish_job, STK_FOLD_THREADS)
{
    const stk_partials *in = &job->in;
    const int64_t group = block * STK_FOLD_THREADS + thread;
    const source from = {in->parts ? STK_READ(char, in->data) : NULL, 0, NULL};
    const members all = {group, in->groups, in->parts};
    char *out = STK_WRITE(char, job->out);

    if (group >= in->groups)
        return;
    if (in->type == STK_FLOAT64)
        stk_store_double(out, job->type, group,
                         result_of(job, fold_reals(in->kind, from, STK_FLOAT64, all, 0)));
    else
        stk_store_integer(out, job->type, group, fold_integers(in, from, STK_UINT64, all),
                          in->type == STK_INT64);
}
