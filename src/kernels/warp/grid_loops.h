/* The kernel of grid.h, for a compiler to vectorise once for each instruction set. */
#ifndef STK_KERNELS_WARP_GRID_LOOPS_H
#define STK_KERNELS_WARP_GRID_LOOPS_H

#include "base/arith.h"
#include "kernels/warp/grid.h"

#include <math.h>

enum { CHUNK = 128, CORNERS = 4 };

/* A tap outside the image has no weight, and is at offset 0. */
typedef struct {
    int32_t offsets[CORNERS][CHUNK];
    float weights[CORNERS][CHUNK];
} taps;

/* In pixels, and no further outside than makes a difference. */
STK_SPECIALIZED float position_of(float point, int32_t extent)
{
    const float at = fmaf(point + 1, (float)extent / 2, -0.5f);
    const float raised = at > -2 ? at : -2;

    return raised < (float)extent + 1 ? raised : (float)extent + 1;
}

STK_SPECIALIZED void set_tap(taps *restrict found, const stk_grid_task *t, int corner, int64_t i,
                             float x, float y, float weight)
{
    const int32_t column = (int32_t)x, row = (int32_t)y;
    const bool inside = (column >= 0) & (column < t->width) & (row >= 0) & (row < t->height);

    found->offsets[corner][i] =
        ((inside ? row : 0) * t->width + (inside ? column : 0)) * t->channels;
    found->weights[corner][i] = inside ? weight : 0;
}

STK_SPECIALIZED void find_taps(taps *restrict found, const stk_grid_task *t,
                               const float *restrict points, int count, bool linear)
{
    for (int64_t i = 0; i < count; i++) {
        const float x = position_of(points[2 * i], t->width);
        const float y = position_of(points[2 * i + 1], t->height);
        const float left = floorf(x), top = floorf(y), right = x - left, lower = y - top;

        if (!linear) {
            set_tap(found, t, 0, i, rintf(x), rintf(y), 1);
            continue;
        }
        set_tap(found, t, 0, i, left, top, (1 - lower) * (1 - right));
        set_tap(found, t, 1, i, left + 1, top, (1 - lower) * right);
        set_tap(found, t, 2, i, left, top + 1, lower * (1 - right));
        set_tap(found, t, 3, i, left + 1, top + 1, lower * right);
    }
}

STK_SPECIALIZED void pick(uint8_t *restrict to, const stk_grid_task *t, const taps *found,
                          int count, int channels)
{
    uint8_t fill[3];

    for (int c = 0; c < channels; c++)
        fill[c] = (uint8_t)rintf(t->fill[c]);
    for (int i = 0; i < count; i++) {
        const uint8_t *pixel = found->weights[0][i] != 0 ? t->from + found->offsets[0][i] : fill;

        for (int c = 0; c < channels; c++)
            *to++ = pixel[c];
    }
}

STK_SPECIALIZED void blend(uint8_t *restrict to, const stk_grid_task *t, const taps *found,
                           int count, int channel)
{
    const float fill = t->fill[channel];
    float sums[CHUNK] = {0}, covers[CHUNK] = {0};
    int32_t levels[CHUNK];

    for (int corner = 0; corner < CORNERS; corner++) {
        for (int i = 0; i < count; i++)
            levels[i] = t->from[found->offsets[corner][i] + channel];
        for (int i = 0; i < count; i++) {
            sums[i] = fmaf((float)levels[i], found->weights[corner][i], sums[i]);
            covers[i] += found->weights[corner][i];
        }
    }
    for (int i = 0; i < count; i++) {
        const float filled = t->is_v2 ? (sums[i] - fill) * covers[i] + fill
                                      : sums[i] * covers[i] + (1 - covers[i]) * fill;
        levels[i] = (int32_t)rintf(t->fills ? filled : sums[i]);
    }
    for (int64_t i = 0; i < count; i++)
        to[i * t->channels + channel] = (uint8_t)levels[i];
}

static void sample(const stk_grid_task *given)
{
    const stk_grid_task task = *given; /* which no store can change */
    taps found;

    for (int64_t start = 0; start < task.count; start += CHUNK) {
        const int count = (int)STK_MIN(task.count - start, CHUNK);
        uint8_t *to = task.to + start * task.channels;

        if (task.linear) {
            find_taps(&found, &task, task.points + 2 * start, count, true);
            for (int channel = 0; channel < task.channels; channel++)
                blend(to, &task, &found, count, channel);
            continue;
        }
        find_taps(&found, &task, task.points + 2 * start, count, false);
        if (task.channels == 3)
            pick(to, &task, &found, count, 3);
        else
            pick(to, &task, &found, count, 1);
    }
}

#endif
