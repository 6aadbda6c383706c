#include "kernels/warp/bytes.h"

#include "base/arith.h"
#include "kernels/warp/pixel.h"

#include <math.h>
#include <string.h>

enum {
    REACH = (1 << (30 - STK_WARP_BITS)) - 1, /* so that differences of positions fit 32 bits */
    LEAST_WIDTH = 8,                         /* vector code loads 8 bytes at a time */
};

bool stk_warp_suits_bytes(const stk_warp *warp)
{
    const int64_t *in = warp->in.extent, *out = warp->out.extent;

    if (warp->in.type != STK_UINT8 || warp->out.type != STK_UINT8 || warp->ndim != 2 ||
        warp->channels > 4 || in[0] < LEAST_WIDTH || in[1] < 2 || STK_MAX(in[0], in[1]) > REACH)
        return false;
    for (int axis = 0; axis < 2; axis++) {
        for (int corner = 0; corner < 4; corner++) {
            const int64_t x = corner & 1 ? out[0] : 0, y = corner & 2 ? out[1] : 0;
            if (fabs(stk_warp_position(warp, axis, x, y, 0)) > REACH)
                return false;
        }
    }
    return true;
}

static void warp_tile_portable(const stk_warp_tile *tile)
{
    const stk_warp_source *source = &tile->source;

    for (int row = 0; row < tile->rows; row++) {
        for (int column = 0; column < tile->columns; column++) {
            uint8_t *out = tile->out + row * tile->out_stride + column * source->channels;
            const bool filled = make_pixel(source, out, tile->row_x[row] + tile->column_x[column],
                                           tile->row_y[row] + tile->column_y[column]);
            if (filled && !source->linear)
                memcpy(out, &tile->fill, (size_t)source->channels);
        }
    }
}

void stk_warp_make_tile(stk_simd level, const stk_warp_tile *tile)
{
    void (*const make)(const stk_warp_tile *) =
        STK_BY_SIMD(level, stk_warp_tile_avx2, stk_warp_tile_neon, warp_tile_portable);

    make(tile);
}

static void tabulate(int32_t *positions, int count, double start, double step)
{
    for (int i = 0; i < count; i++)
        positions[i] = fixed_position(start, step, i);
}

static void place_tile(stk_warp_tile *tile, const stk_warp *warp, int64_t x, int64_t y)
{
    tile->out = (uint8_t *)warp->out.data + y * tile->out_stride + x * warp->channels;
    tile->columns = (int32_t)STK_MIN(warp->out.extent[0] - x, STK_WARP_TILE);
    tile->rows = (int32_t)STK_MIN(warp->out.extent[1] - y, STK_WARP_TILE);
    tabulate(tile->column_x, tile->columns, 0, warp->map[0][0]);
    tabulate(tile->column_y, tile->columns, 0, warp->map[1][0]);
    for (int i = tile->columns; i % STK_WARP_GROUP; i++)
        tile->column_x[i] = tile->column_y[i] = 0;
    tabulate(tile->row_x, tile->rows, stk_warp_position(warp, 0, x, y, 0), warp->map[0][1]);
    tabulate(tile->row_y, tile->rows, stk_warp_position(warp, 1, x, y, 0), warp->map[1][1]);
}

stk_warp_source stk_warp_source_of(const stk_warp *warp)
{
    const int32_t width = (int32_t)warp->in.extent[0], height = (int32_t)warp->in.extent[1];

    return (stk_warp_source){
        .in = warp->in.data,
        .in_width = width,
        .in_height = height,
        .channels = (int32_t)warp->channels,
        .linear = warp->linear,
        .fills = warp->fills,
        .fill = (uint8_t)warp->fill,
        /* A linear position stops just short of the last pixel, so that it has a next one. */
        .last_x = (width - warp->linear) * ONE - 1,
        .last_y = (height - warp->linear) * ONE - 1,
    };
}

void stk_warp_bytes(stk_simd level, const stk_warp *warp)
{
    stk_warp_tile tile; /* Clearing its tables would show in the time of a small image. */

    tile.source = stk_warp_source_of(warp);
    tile.fill = tile.source.fill * 0x01010101u;
    tile.out_stride = warp->out.extent[0] * warp->channels;
    for (int64_t y = 0; y < warp->out.extent[1]; y += STK_WARP_TILE) {
        for (int64_t x = 0; x < warp->out.extent[0]; x += STK_WARP_TILE) {
            place_tile(&tile, warp, x, y);
            stk_warp_make_tile(level, &tile);
        }
    }
}
