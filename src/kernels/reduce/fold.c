#include "kernels/reduce/fold.h"

#include "kernels/convert/convert.h"
#include "kernels/reduce/fold_loops.h"

#include <math.h>
#include <string.h>

STK_DEFINE_EXTREMES(doubles, double)
STK_DEFINE_EXTREMES(signed, int64_t)
STK_DEFINE_EXTREMES(unsigned, uint64_t)
STK_DEFINE_SUMS(doubles, double)
STK_DEFINE_FOLD(sum_of_integers, uint64_t, uint64_t, total + x)

static stk_fold_loops portable_loops = {
    STK_COMMON_FOLDS,
    [STK_FOLD_MIN][STK_FLOAT64] = min_of_doubles,
    [STK_FOLD_MAX][STK_FLOAT64] = max_of_doubles,
    [STK_FOLD_SUM][STK_FLOAT64] = sum_of_doubles,
    [STK_FOLD_SQUARES][STK_FLOAT64] = squares_of_doubles,
    [STK_FOLD_MIN][STK_INT64] = min_of_signed,
    [STK_FOLD_MAX][STK_INT64] = max_of_signed,
    [STK_FOLD_INTEGER_SUM][STK_INT64] = sum_of_integers,
    [STK_FOLD_MIN][STK_UINT64] = min_of_unsigned,
    [STK_FOLD_MAX][STK_UINT64] = max_of_unsigned,
    [STK_FOLD_INTEGER_SUM][STK_UINT64] = sum_of_integers,
};

static stk_fold_loop *find_loop(stk_simd level, stk_fold_kind kind, stk_type type)
{
    stk_fold_loop *const vector =
        STK_IF_AVX2(level, stk_fold_loops_avx2[kind][type], (stk_fold_loop *)NULL);
    return vector ? vector : portable_loops[kind][type];
}

static bool totals_are_doubles(stk_fold_kind kind)
{
    return kind == STK_FOLD_SUM || kind == STK_FOLD_SQUARES;
}

stk_type stk_fold_input_type(stk_fold_kind kind, stk_type type)
{
    if (kind != STK_FOLD_INTEGER_SUM) {
        if (type == STK_UINT8 || type == STK_BOOL)
            return STK_UINT8;
        if (type == STK_FLOAT32 || stk_type_size(type) <= 2)
            return STK_FLOAT32;
        if (type == STK_FLOAT64 || totals_are_doubles(kind))
            return STK_FLOAT64;
    }
    return stk_type_is_signed_integer(type) ? STK_INT64 : STK_UINT64;
}

stk_type stk_fold_total_type(const stk_fold *fold)
{
    return totals_are_doubles(fold->kind) ? STK_FLOAT64 : fold->type;
}

/* Repeats the first `period` bytes until there are `bytes` of them. */
static void repeat(void *memory, size_t period, size_t bytes)
{
    for (size_t done = period; done < bytes; done *= 2)
        memcpy((char *)memory + done, memory, STK_MIN(done, bytes - done));
}

void stk_fold_start(const stk_fold *fold, int64_t groups)
{
    const stk_type type = stk_fold_total_type(fold);
    const size_t size = stk_type_size(type);

    if (totals_are_doubles(fold->kind) || fold->kind == STK_FOLD_INTEGER_SUM) {
        memset(fold->totals, 0, (size_t)groups * size);
    } else if (groups > 0) {
        const double farthest = fold->kind == STK_FOLD_MIN ? INFINITY : -INFINITY;
        stk_convert(fold->totals, type, &farthest, STK_FLOAT64, 1);
        repeat(fold->totals, size, (size_t)groups * size);
    }
}

/* How many rows to read as one, so that they fill vectors: a power of two. */
static int64_t rows_to_join(stk_group_block block)
{
    enum { LEAST_ROWS = 32, LEAST_ROWS_LEFT = 4 };
    int64_t joined = 1;

    while (block.rows >= LEAST_ROWS && 2 * joined * block.width <= STK_FOLD_LANES &&
           2 * joined * LEAST_ROWS_LEFT <= block.rows)
        joined *= 2;
    return joined;
}

typedef struct {
    stk_fold_loop *fold, *merge; /* of elements, and of totals */
    int64_t element_size, total_size;
    stk_group_block block;
    int64_t joined;
} method;

/* Each of the joined rows gets totals of its own, which are then merged pairwise. */
static void fold_narrow_plane(const method *how, const stk_fold *fold, const char *elements)
{
    const int64_t width = how->block.width, lanes = how->joined * width;
    const int64_t rows = how->block.rows / how->joined, rest = how->block.rows % how->joined;
    _Alignas(STK_CACHE_LINE) char totals[STK_FOLD_LANES * sizeof(double)];
    _Alignas(STK_CACHE_LINE) double centres[STK_FOLD_LANES];

    stk_fold_start(&(stk_fold){fold->kind, fold->type, totals, NULL}, lanes);
    if (fold->centres) {
        memcpy(centres, fold->centres, (size_t)width * sizeof *centres);
        repeat(centres, (size_t)width * sizeof *centres, (size_t)lanes * sizeof *centres);
    }
    how->fold(totals, elements, centres, (stk_group_block){1, rows, lanes});
    how->fold(totals, elements + rows * lanes * how->element_size, centres,
              (stk_group_block){1, 1, rest * width});
    for (int64_t half = lanes / 2; half >= width; half /= 2)
        how->merge(totals, totals + half * how->total_size, NULL, (stk_group_block){1, 1, half});
    how->merge(fold->totals, totals, NULL, (stk_group_block){1, 1, width});
}

static stk_fold from_group(const method *how, const stk_fold *fold, int64_t group)
{
    return (stk_fold){fold->kind, fold->type, (char *)fold->totals + group * how->total_size,
                      fold->centres ? fold->centres + group : NULL};
}

void stk_fold_in_with(stk_simd level, const stk_fold *fold, const stk_grouping *grouping,
                      const void *elements)
{
    if (grouping->blocks == 0)
        return;
    const stk_group_block block = grouping->block;
    const stk_type total_type = stk_fold_total_type(fold);
    const method how = {
        .fold = find_loop(level, fold->kind, fold->type),
        .merge = find_loop(level, fold->kind == STK_FOLD_SQUARES ? STK_FOLD_SUM : fold->kind,
                           total_type),
        .element_size = (int64_t)stk_type_size(fold->type),
        .total_size = (int64_t)stk_type_size(total_type),
        .block = block,
        .joined = rows_to_join(block),
    };
    const int64_t planes_at_once = how.joined > 1 ? 1 : block.planes;
    const char *next = elements;

    for (int64_t i = 0; i < grouping->blocks; i++) {
        const int64_t first = stk_first_group(grouping, i);
        for (int64_t plane = 0; plane < block.planes; plane += planes_at_once) {
            const stk_fold part = from_group(&how, fold, first + plane * block.width);
            if (how.joined > 1)
                fold_narrow_plane(&how, &part, next);
            else
                how.fold(part.totals, next, part.centres, block);
            next += planes_at_once * block.rows * block.width * how.element_size;
        }
    }
}
