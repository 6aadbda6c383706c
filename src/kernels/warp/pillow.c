#include "kernels/warp/pillow.h"

#include "kernels/warp/bytes.h"
#include "kernels/warp/pillow_pixel.h"

#include <math.h>
#include <string.h>

enum {
    ONE = 1 << STK_WARP_BITS,
    FIXED_POINT_RANGE = 1 << (31 - STK_WARP_BITS),
    MOST_STEPS = ONE / 4, /* of a walk in tiles: more might drift out of their range */
};

/* Linear and cubic. */

void stk_pillow_blend_pixel(const stk_warp *warp, const stk_pillow_sampling *sampling, int64_t x,
                            int64_t y, uint8_t *out)
{
    blend_pixel(warp, sampling, x, y, out);
}

static void blend_row_portable(const stk_warp *warp, const stk_pillow_sampling *sampling, int64_t y,
                               uint8_t *out)
{
    for (int64_t x = 0; x < warp->out.extent[0]; x++)
        blend_pixel(warp, sampling, x, y, out + x * warp->channels);
}

static void blend(stk_simd level, const stk_warp *warp, const stk_pillow_sampling *sampling)
{
    if (warp->in.extent[0] * warp->in.extent[1] > INT32_MAX / warp->channels)
        level = STK_SIMD_NONE;

    void (*const blend_row)(const stk_warp *, const stk_pillow_sampling *, int64_t, uint8_t *) =
        STK_IF_AVX2(level, stk_pillow_blend_row_avx2, blend_row_portable);
    for (int64_t y = 0; y < warp->out.extent[1]; y++)
        blend_row(warp, sampling, y, pixel_of(warp, &warp->out, 0, y));
}

/* Nearest neighbour. */

static bool only_scales(const stk_warp *warp)
{
    return warp->map[0][1] == 0 && warp->map[1][0] == 0;
}

static bool suits_fixed_point(const stk_warp *warp)
{
    for (int axis = 0; axis < 2; axis++) {
        for (int corner = 0; corner < 4; corner++) {
            const double x = corner & 1 ? (double)warp->out.extent[0] : 0;
            const double y = corner & 2 ? (double)warp->out.extent[1] : 0;
            if (!(fabs(STK_PILLOW_POSITION(warp->map[axis], x, y)) < FIXED_POINT_RANGE))
                return false;
        }
    }
    return true;
}

/* Whether the centres of pixels go to centres, as in a shift by whole pixels or a quarter turn.
 * No interpolation then changes a value. */
static bool keeps_grid(const stk_warp *warp)
{
    for (int axis = 0; axis < 2; axis++) {
        const double *row = warp->map[axis];
        if ((row[0] != 0 && row[1] != 0) || fabs(row[0] + row[1]) != 1 || row[3] != floor(row[3]))
            return false;
    }
    return true;
}

static double to_fixed_point(double value)
{
    return floor(value * ONE + 0.5) / ONE;
}

/* Sums of fixed-point numbers are exact in doubles, so one walk serves for both kinds. */
stk_pillow_walk stk_pillow_plan_walk(const stk_warp *warp)
{
    const bool fixed = !only_scales(warp) && suits_fixed_point(warp);
    stk_pillow_walk w = {.is_exact = fixed || keeps_grid(warp)};

    for (int axis = 0; axis < 2; axis++) {
        const double *row = warp->map[axis];

        w.start[axis] = fixed ? to_fixed_point(row[3] + row[0] / 2 + row[1] / 2)
                              : row[3] + row[1] / 2 + row[0] / 2;
        w.across[axis] = fixed ? to_fixed_point(row[0]) : row[0];
        w.down[axis] = fixed ? to_fixed_point(row[1]) : row[1];
    }
    return w;
}

static void walk_pixels(const stk_warp *warp, const uint8_t *fill, stk_pillow_walk w)
{
    for (int64_t row = 0; row < warp->out.extent[1]; row++) {
        walk_row(warp, fill, &w, w.start[0], w.start[1], warp->out.extent[0],
                 pixel_of(warp, &warp->out, 0, row));
        w.start[0] += w.down[0];
        w.start[1] += w.down[1];
    }
}

/* Gives the position that follows the last. The table is padded to whole groups. */
static double tabulate(int32_t *table, int count, double position, double step)
{
    for (int i = 0; i < count; i++) {
        const double scaled = position * ONE;

        table[i] = (int32_t)scaled - (scaled < (int32_t)scaled);
        position += step;
    }
    for (int i = count; i % STK_WARP_GROUP; i++)
        table[i] = 0;
    return position;
}

/* The same walk, where a position is the sum of its row's and its column's without rounding: in
 * fixed point, and in a scaling, where one of the two is 0. */
static void walk_tiles(stk_simd level, const stk_warp *warp, const uint8_t *fill, stk_pillow_walk w)
{
    const int64_t *extent = warp->out.extent;
    double row_x = 0, row_y = w.start[1];
    stk_warp_tile tile;

    tile.source = stk_warp_source_of(warp);
    memcpy(&tile.fill, fill, sizeof tile.fill);
    tile.out_stride = extent[0] * warp->channels;
    for (int64_t y = 0; y < extent[1]; y += STK_WARP_TILE) {
        double column_x = w.start[0], column_y = 0;

        tile.rows = (int32_t)STK_MIN(extent[1] - y, STK_WARP_TILE);
        row_x = tabulate(tile.row_x, tile.rows, row_x, w.down[0]);
        row_y = tabulate(tile.row_y, tile.rows, row_y, w.down[1]);
        for (int64_t x = 0; x < extent[0]; x += STK_WARP_TILE) {
            tile.out = pixel_of(warp, &warp->out, x, y);
            tile.columns = (int32_t)STK_MIN(extent[0] - x, STK_WARP_TILE);
            column_x = tabulate(tile.column_x, tile.columns, column_x, w.across[0]);
            column_y = tabulate(tile.column_y, tile.columns, column_y, w.across[1]);
            stk_warp_make_tile(level, &tile);
        }
    }
}

static void pick_nearest(stk_simd level, stk_warp warp, const uint8_t *fill)
{
    warp.linear = false;
    warp.fills = true;
    if (STK_MAX(warp.out.extent[0], warp.out.extent[1]) <= MOST_STEPS &&
        stk_warp_suits_bytes(&warp) && suits_fixed_point(&warp))
        walk_tiles(level, &warp, fill, stk_pillow_plan_walk(&warp));
    else
        walk_pixels(&warp, fill, stk_pillow_plan_walk(&warp));
}

static void project_nearest(const stk_warp *warp, const stk_pillow_sampling *sampling)
{
    for (int64_t y = 0; y < warp->out.extent[1]; y++) {
        for (int64_t x = 0; x < warp->out.extent[0]; x++) {
            const double u = position_of(warp, sampling, 0, x, y);
            const double v = position_of(warp, sampling, 1, x, y);
            const bool inside = is_inside(warp, 0, u) && is_inside(warp, 1, v);

            copy_pixel(warp, pixel_of(warp, &warp->out, x, y),
                       inside ? pixel_of(warp, &warp->in, (int64_t)u, (int64_t)v) : sampling->fill);
        }
    }
}

void stk_pillow_warp(stk_simd level, const stk_warp *warp, const stk_pillow_sampling *sampling)
{
    const bool is_nearest = sampling->interp == STK_NEAREST;

    if (sampling->is_projective && is_nearest)
        project_nearest(warp, sampling);
    else if (!sampling->is_projective && (is_nearest || keeps_grid(warp)))
        pick_nearest(level, *warp, sampling->fill);
    else
        blend(level, warp, sampling);
}
