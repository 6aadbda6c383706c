/* Rows of pixels, for a vector kernel that has defined GROUP and convert_group(). */
#ifndef STK_KERNELS_JPEG_COLOR_LOOPS_H
#define STK_KERNELS_JPEG_COLOR_LOOPS_H

#include "base/arith.h"
#include "kernels/jpeg/pixels.h"

#include <string.h>

/* The last group overlaps the one before it. */
STK_SPECIALIZED void convert_row(uint8_t *pixels, stk_sample_row row, bool halved, bool is_bgr)
{
    const ptrdiff_t last = row.count - GROUP;
    uint8_t spare[3 * GROUP];

    for (ptrdiff_t group = 0; group * GROUP < last; group++)
        convert_group(pixels, &row, row.first, group, halved, is_bgr);
    convert_group(last < 0 ? spare : pixels + 3 * last, &row, row.first + (int)STK_MAX(last, 0), 0,
                  halved, is_bgr);
    if (last < 0)
        memcpy(pixels, spare, 3 * (size_t)row.count);
}

static void convert_full(uint8_t *pixels, const stk_sample_row *row)
{
    if (row->is_bgr)
        convert_row(pixels, *row, false, true);
    else
        convert_row(pixels, *row, false, false);
}

static void convert_halved(uint8_t *pixels, const stk_sample_row *row)
{
    if (row->is_bgr)
        convert_row(pixels, *row, true, true);
    else
        convert_row(pixels, *row, true, false);
}

#endif
