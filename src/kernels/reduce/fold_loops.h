/* The loops of fold.c. They run along rows, so a compiler can vectorise them without reordering any
 * sum, and they give the same bits for each instruction set that they are compiled for. */
#ifndef STK_KERNELS_REDUCE_FOLD_LOOPS_H
#define STK_KERNELS_REDUCE_FOLD_LOOPS_H

#include "base/arith.h"
#include "kernels/reduce/fold.h"
#include "tensor/type.h"

/* The width that narrow rows are joined up to, and wide ones cut down to. */
enum { STK_FOLD_LANES = 384 };

typedef void stk_fold_loop(void *restrict totals, const void *restrict elements,
                           const double *restrict centres, stk_group_block block);
typedef stk_fold_loop *const stk_fold_loops[STK_FOLD_KINDS][STK_TYPE_COUNT];

extern stk_fold_loops stk_fold_loops_avx2; /* only those of STK_COMMON_FOLDS */

/* `step` makes a new total from `total` and `x`, which belong to group `at`. */
#define STK_DEFINE_FOLD(name, Total, Element, step)                                                \
    static void name(void *restrict totals, const void *restrict elements,                         \
                     const double *restrict centres, stk_group_block block)                        \
    {                                                                                              \
        const Element *row = elements;                                                             \
        (void)centres;                                                                             \
        if (block.width == 1) {                                                                    \
            for (int64_t at = 0; at < block.planes; at++) {                                        \
                Total total = ((Total *)totals)[at];                                               \
                for (int64_t y = 0; y < block.rows; y++) {                                         \
                    const Element x = *row++;                                                      \
                    total = (step);                                                                \
                }                                                                                  \
                ((Total *)totals)[at] = total;                                                     \
            }                                                                                      \
            return;                                                                                \
        }                                                                                          \
        for (int64_t first = 0; first < block.planes * block.width; first += block.width)          \
            for (int64_t y = 0; y < block.rows; y++, row += block.width)                           \
                for (int64_t at = first; at < first + block.width; at++) {                         \
                    const Total total = ((Total *)totals)[at];                                     \
                    const Element x = row[at - first];                                             \
                    ((Total *)totals)[at] = (step);                                                \
                }                                                                                  \
    }

#define STK_DEFINE_EXTREMES(name, Element)                                                         \
    STK_DEFINE_FOLD(min_of_##name, Element, Element, x < total ? x : total)                        \
    STK_DEFINE_FOLD(max_of_##name, Element, Element, x > total ? x : total)

#define STK_DEFINE_SUMS(name, Element)                                                             \
    STK_DEFINE_FOLD(sum_of_##name, double, Element, total + x)                                     \
    STK_DEFINE_FOLD(squares_of_##name, double, Element,                                            \
                    total + (x - centres[at]) * (x - centres[at]))

STK_DEFINE_EXTREMES(bytes, uint8_t)
STK_DEFINE_EXTREMES(floats, float)
STK_DEFINE_SUMS(bytes, uint8_t)
STK_DEFINE_SUMS(floats, float)

/* Up to 256 bytes add up to less than 2^16, and a vector holds four times as many such sums. */
static void sum_strip(double *restrict totals, const uint8_t *restrict strip, int64_t stride,
                      int rows, int width)
{
    uint16_t sums[STK_FOLD_LANES];

    for (int x = 0; x < width; x++)
        sums[x] = rows % 2 ? strip[x] : 0;
    for (int y = rows % 2; y < rows; y += 2)
        for (int x = 0; x < width; x++)
            sums[x] += strip[y * stride + x] + strip[(y + 1) * stride + x];
    for (int x = 0; x < width; x++)
        totals[x] += sums[x];
}

static void sum_bytes_in_strips(void *restrict totals, const void *restrict elements,
                                const double *restrict centres, stk_group_block block)
{
    enum { STRIP_ROWS = 256, LEAST_WIDTH = 16 };
    const uint8_t *plane = elements;

    if (block.width < LEAST_WIDTH) {
        sum_of_bytes(totals, elements, centres, block);
        return;
    }
    for (int64_t i = 0; i < block.planes; i++)
        for (int64_t y = 0; y < block.rows; y += STRIP_ROWS)
            for (int64_t x = 0; x < block.width; x += STK_FOLD_LANES)
                sum_strip((double *)totals + i * block.width + x,
                          plane + (i * block.rows + y) * block.width + x, block.width,
                          (int)STK_MIN(block.rows - y, STRIP_ROWS),
                          (int)STK_MIN(block.width - x, STK_FOLD_LANES));
}

/* clang-format off */
#define STK_COMMON_FOLDS \
    [STK_FOLD_MIN][STK_UINT8] = min_of_bytes, \
    [STK_FOLD_MAX][STK_UINT8] = max_of_bytes, \
    [STK_FOLD_SUM][STK_UINT8] = sum_bytes_in_strips, \
    [STK_FOLD_SQUARES][STK_UINT8] = squares_of_bytes, \
    [STK_FOLD_MIN][STK_FLOAT32] = min_of_floats, \
    [STK_FOLD_MAX][STK_FLOAT32] = max_of_floats, \
    [STK_FOLD_SUM][STK_FLOAT32] = sum_of_floats, \
    [STK_FOLD_SQUARES][STK_FLOAT32] = squares_of_floats
/* clang-format on */

#endif
