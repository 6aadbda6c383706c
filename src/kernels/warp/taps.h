/* Which input pixels the general warp blends, on the CPU and the GPU alike. */
#ifndef STK_KERNELS_WARP_TAPS_H
#define STK_KERNELS_WARP_TAPS_H

#include "base/arith.h"
#include "kernels/warp/warp.h"

enum { OUTSIDE = -1 };

/* The input pixels that make one output pixel. None has a weight of 0, so that infinities and NaNs
 * do not spread to their neighbours. */
typedef struct {
    int count;
    int64_t pixel[8];
    double weight[8];
    double filled; /* what the fill adds */
} taps;

/* The place of the pixel that `position` falls in, or OUTSIDE. */
STK_DEVICE int64_t nearest_along(const stk_warp *warp, int axis, double position)
{
    const int64_t extent = warp->in.extent[axis];

    if (position >= 0 && position < (double)extent)
        return (int64_t)position;
    return warp->fills ? OUTSIDE : position < 0 ? 0 : extent - 1;
}

STK_DEVICE int64_t nearest_pixel(const stk_warp *warp, int64_t x, int64_t y, int64_t z)
{
    int64_t pixel = 0;

    for (int axis = warp->ndim - 1; axis >= 0; axis--) {
        const int64_t at = nearest_along(warp, axis, stk_warp_position(warp, axis, x, y, z));
        if (at == OUTSIDE)
            return OUTSIDE;
        pixel = pixel * warp->in.extent[axis] + at;
    }
    return pixel;
}

/* Splits the taps along one more axis. Gives the share of the result that comes from the input. */
STK_DEVICE double split_taps(taps *t, int64_t extent, double position)
{
    const double inside = STK_CLAMP(position, 0, (double)(extent - 1));
    const double distance = position < inside ? inside - position : position - inside;
    const int64_t first = (int64_t)inside;
    const double fraction = inside - (double)first;
    const int count = t->count;

    for (int i = 0; i < count; i++)
        t->pixel[i] = t->pixel[i] * extent + first;
    for (int i = 0; fraction > 0 && i < count; i++) {
        t->pixel[t->count] = t->pixel[i] + 1;
        t->weight[t->count++] = t->weight[i] * fraction;
        t->weight[i] *= 1 - fraction;
    }
    return extent > 0 && distance < 1 ? 1 - distance : 0;
}

STK_DEVICE void find_taps(const stk_warp *warp, int64_t x, int64_t y, int64_t z, taps *t)
{
    double share = 1;

    t->count = 1;
    t->pixel[0] = warp->linear ? 0 : nearest_pixel(warp, x, y, z);
    t->weight[0] = 1;
    t->filled = 0;
    if (t->pixel[0] == OUTSIDE)
        share = 0;
    for (int axis = warp->ndim - 1; warp->linear && axis >= 0; axis--)
        share *= split_taps(t, warp->in.extent[axis], stk_warp_position(warp, axis, x, y, z));
    if (!warp->fills || share == 1)
        return;
    t->filled = (1 - share) * warp->fill;
    t->count = share > 0 ? t->count : 0;
    for (int i = 0; i < t->count; i++)
        t->weight[i] *= share;
}

/* A short cut for most pixels of an image: those that have four taps, all of them inside. */
STK_DEVICE bool find_four_taps(const stk_warp *warp, int64_t x, int64_t y, taps *t)
{
    const int64_t width = warp->in.extent[0], height = warp->in.extent[1];
    const double u = stk_warp_position(warp, 0, x, y, 0), v = stk_warp_position(warp, 1, x, y, 0);

    if (!(u > 0 && u < (double)(width - 1) && v > 0 && v < (double)(height - 1)))
        return false;
    const int64_t column = (int64_t)u, row = (int64_t)v, first = row * width + column;
    const double right = u - (double)column, lower = v - (double)row;
    const taps four = {
        4,
        {first, first + width, first + 1, first + width + 1},
        {(1 - lower) * (1 - right), lower * (1 - right), (1 - lower) * right, lower * right},
        0,
    };
    *t = four;
    return right > 0 && lower > 0;
}

#endif
