/* The pixels of Pillow's warp, on the CPU and the GPU alike. */
#ifndef STK_KERNELS_WARP_PILLOW_PIXEL_H
#define STK_KERNELS_WARP_PILLOW_PIXEL_H

#include "kernels/warp/pillow.h"

STK_DEVICE bool is_inside(const stk_warp *warp, int axis, double position)
{
    return position >= 0 && position < (double)warp->in.extent[axis];
}

STK_DEVICE uint8_t *pixel_of(const stk_warp *warp, const stk_warp_image *image, int64_t x,
                             int64_t y)
{
    return (uint8_t *)image->data + (y * image->extent[0] + x) * warp->channels;
}

STK_DEVICE void copy_pixel(const stk_warp *warp, uint8_t *out, const uint8_t *in)
{
    for (int channel = 0; channel < warp->channels; channel++)
        out[channel] = in[channel];
}

STK_DEVICE double interpolate(const double *values, int taps, double fraction)
{
    return taps == 2 ? STK_PILLOW_LINEAR(values, fraction) : STK_PILLOW_CUBIC(values, fraction);
}

/* Where the centre of an output pixel lies along one axis of the input. */
STK_DEVICE double position_of(const stk_warp *warp, const stk_pillow_sampling *sampling, int axis,
                              int64_t x, int64_t y)
{
    const double across = (double)x + 0.5, down = (double)y + 0.5;
    const double at = STK_PILLOW_POSITION(warp->map[axis], across, down);

    return sampling->is_projective ? at / STK_PILLOW_POSITION(warp->map[2], across, down) : at;
}

STK_DEVICE void blend_taps(const stk_warp *warp, const stk_pillow_sampling *sampling, int taps,
                           int64_t x, int64_t y, uint8_t *out)
{
    int64_t places[2][4];
    double fraction[2];

    for (int axis = 0; axis < 2; axis++) {
        const double at = position_of(warp, sampling, axis, x, y);
        if (!is_inside(warp, axis, at)) {
            copy_pixel(warp, out, sampling->fill);
            return;
        }
        const int64_t before = at < 0.5 ? -1 : (int64_t)(at - 0.5), first = before + 1 - taps / 2;
        fraction[axis] = at - 0.5 - (double)before;
        for (int i = 0; i < taps; i++)
            places[axis][i] = STK_CLAMP(first + i, 0, warp->in.extent[axis] - 1);
    }
    for (int channel = 0; channel < warp->channels; channel++) {
        double across[4], down[4];

        for (int row = 0; row < taps; row++) {
            for (int i = 0; i < taps; i++)
                across[i] = pixel_of(warp, &warp->in, places[0][i], places[1][row])[channel];
            down[row] = interpolate(across, taps, fraction[0]);
        }
        const double value = interpolate(down, taps, fraction[1]);
        out[channel] = (uint8_t)STK_CLAMP(value, 0, 255);
    }
}

/* With a constant number of taps, the loops over them unroll. */
STK_DEVICE void blend_pixel(const stk_warp *warp, const stk_pillow_sampling *sampling, int64_t x,
                            int64_t y, uint8_t *out)
{
    if (sampling->interp == STK_LINEAR)
        blend_taps(warp, sampling, 2, x, y, out);
    else
        blend_taps(warp, sampling, 4, x, y, out);
}

/* Makes `count` pixels of a row, the first of which lies at (x, y) in the input. */
STK_DEVICE void walk_row(const stk_warp *warp, const uint8_t *fill, const stk_pillow_walk *walk,
                         double x, double y, int64_t count, uint8_t *out)
{
    for (int64_t i = 0; i < count; i++, out += warp->channels) {
        const bool inside = is_inside(warp, 0, x) && is_inside(warp, 1, y);

        copy_pixel(warp, out, inside ? pixel_of(warp, &warp->in, (int64_t)x, (int64_t)y) : fill);
        x += walk->across[0];
        y += walk->across[1];
    }
}

#endif
