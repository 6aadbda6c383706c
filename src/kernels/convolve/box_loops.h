/* The kernel of box.h, for a compiler to vectorise once for each instruction set. */
#ifndef STK_KERNELS_CONVOLVE_BOX_LOOPS_H
#define STK_KERNELS_CONVOLVE_BOX_LOOPS_H

#include "base/arith.h"
#include "kernels/convolve/box.h"

#include <math.h>
#include <string.h>

enum { PASSES = 3, WEIGHT_BITS = 24 };

typedef struct {
    int64_t reach; /* in whole pixels, on either side */
    uint32_t weight, end_weight;
} box;

/* The box of which three have this variance, after Gwosdek and others (2011). The precision of each
 * step decides bits of the weights. */
static box box_for(float sigma)
{
    const float variance = sigma * sigma / PASSES;
    const float length = (float)sqrt(12.0 * variance + 1.0),
                whole = (float)floor((length - 1.0) / 2);
    const float surplus = (2 * whole + 1) * (whole * (whole + 1) - 3 * variance);
    const float radius = whole + surplus / (6 * (variance - (whole + 1) * (whole + 1)));
    const uint32_t weight = (uint32_t)((float)(1 << WEIGHT_BITS) / (radius * 2 + 1));
    const uint32_t inner = (2 * (uint32_t)radius + 1) * weight;

    return (box){(int64_t)radius, weight, ((1 << WEIGHT_BITS) - inner) / 2};
}

static void add_line(uint16_t *restrict sums, const uint8_t *restrict line, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        sums[i] = (uint16_t)(sums[i] + line[i]);
}

static void weigh(uint8_t *restrict to, const uint16_t *restrict sums, const uint8_t *before,
                  const uint8_t *after, int64_t count, box b)
{
    for (int64_t i = 0; i < count; i++) {
        const uint32_t total = sums[i] * b.weight + (uint32_t)(before[i] + after[i]) * b.end_weight;
        to[i] = (uint8_t)((total + (1 << (WEIGHT_BITS - 1))) >> WEIGHT_BITS);
    }
}

static void blur_across(const stk_box_blur_task *t, uint8_t *to, const uint8_t *from, box b,
                        uint16_t *sums, uint8_t *padded)
{
    const int64_t pixel = t->channels, row = t->width * pixel, margin = (b.reach + 1) * pixel;
    uint8_t *line = padded + margin;

    memcpy(line, from, (size_t)row);
    for (int64_t i = 0; i < margin; i++) {
        line[-1 - i] = line[pixel - 1 - i];
        line[row + i] = line[row + i - pixel];
    }
    memset(sums, 0, (size_t)row * sizeof *sums);
    for (int64_t k = -b.reach; k <= b.reach; k++)
        add_line(sums, line + k * pixel, row);
    weigh(to, sums, line - margin, line + margin, row, b);
}

static void blur_down(const stk_box_blur_task *t, uint8_t *to, const uint8_t *from, box b,
                      uint16_t *restrict sums)
{
    const int64_t row = t->width * t->channels, last = t->height - 1;

    memset(sums, 0, (size_t)row * sizeof *sums);
    for (int64_t k = -b.reach; k <= b.reach; k++)
        add_line(sums, from + STK_CLAMP(k, 0, last) * row, row);
    for (int64_t y = 0; y <= last; y++) {
        const uint8_t *top = from + STK_MAX(y - b.reach, 0) * row;
        const uint8_t *after = from + STK_MIN(y + b.reach + 1, last) * row;

        weigh(to + y * row, sums, from + STK_MAX(y - b.reach - 1, 0) * row, after, row, b);
        for (int64_t i = 0; i < row; i++)
            sums[i] = (uint16_t)(sums[i] + after[i] - top[i]);
    }
}

/* The scratch has the sums of a row, an image, and a padded row. */
static void blur(const stk_box_blur_task *t, void *scratch)
{
    const box b = box_for(t->sigma);
    const int64_t row = t->width * t->channels;
    uint16_t *sums = scratch;
    uint8_t *image = (uint8_t *)(sums + row), *padded = image + t->height * row;

    for (int64_t at = 0; at < t->height * row; at += row)
        for (int pass = 0; pass < PASSES; pass++)
            blur_across(t, image + at, pass ? image + at : t->from + at, b, sums, padded);
    blur_down(t, t->to, image, b, sums);
    blur_down(t, image, t->to, b, sums);
    blur_down(t, t->to, image, b, sums);
}

#endif
