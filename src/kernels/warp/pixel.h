/* One pixel of an 8-bit warp. This defines the result, on the CPU and the GPU alike. */
#ifndef STK_KERNELS_WARP_PIXEL_H
#define STK_KERNELS_WARP_PIXEL_H

#include "base/arith.h"
#include "kernels/warp/bytes.h"

#include <math.h>
#include <stdlib.h>

enum { ONE = 1 << STK_WARP_BITS };

STK_DEVICE int32_t fixed_position(double start, double step, int steps)
{
    const double position = (start + step * steps) * ONE;

    return (int32_t)(position + copysign(0.5, position));
}

/* The rounded product of a number and a fraction of 2^15. */
STK_DEVICE int scale(int a, int b)
{
    return (a * b + (1 << 14)) >> 15;
}

/* How much of a pixel is fill, of 2^15, given how far it lies outside along each axis. */
STK_DEVICE int fill_share(int32_t beyond_x, int32_t beyond_y)
{
    const int x = STK_MIN(abs(beyond_x) >> 1, INT16_MAX);
    const int y = STK_MIN(abs(beyond_y) >> 1, INT16_MAX);

    return STK_MIN(x + y - scale(x, y), INT16_MAX);
}

STK_DEVICE void blend_pixel(const stk_warp_source *source, uint8_t *out, const uint8_t *top,
                            int32_t x, int32_t y, int share)
{
    const int next = source->channels;
    const uint8_t *bottom = top + source->in_width * next;
    const int right = scale(x % ONE / 2, STK_WARP_ACROSS), left = STK_WARP_ACROSS - right;
    const int lower = scale(y % ONE / 2, STK_WARP_DOWN), upper = STK_WARP_DOWN - lower;

    for (int c = 0; c < next; c++) {
        /* Pixel - 128, with 7 fractional bits. */
        int value = scale((top[c] - 128) * left + (top[c + next] - 128) * right, upper) +
                    scale((bottom[c] - 128) * left + (bottom[c + next] - 128) * right, lower);

        value += scale((source->fill - 128) * 128 - value, share);
        out[c] = (uint8_t)(scale(value, 256) + 128);
    }
}

/* Tells whether the position lies outside, so that there is fill in the pixel. */
STK_DEVICE bool make_pixel(const stk_warp_source *source, uint8_t *out, int32_t x, int32_t y)
{
    const int32_t in_x = STK_CLAMP(x, 0, source->last_x), in_y = STK_CLAMP(y, 0, source->last_y);
    const uint8_t *in =
        source->in + (in_y / ONE * source->in_width + in_x / ONE) * source->channels;
    const bool filled = source->fills && (x != in_x || y != in_y);

    if (source->linear)
        blend_pixel(source, out, in, in_x, in_y, filled ? fill_share(x - in_x, y - in_y) : 0);
    else
        for (int c = 0; c < source->channels; c++)
            out[c] = filled ? source->fill : in[c];
    return filled;
}

#endif
