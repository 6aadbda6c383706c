/* The rows of a tile, for a vector kernel that has defined GROUP, `source`, source_of(), `vector`,
 * broadcast(), make_group() and store_group(). */
#ifndef STK_KERNELS_WARP_TILE_LOOPS_H
#define STK_KERNELS_WARP_TILE_LOOPS_H

#include "kernels/warp/bytes.h"

#include <string.h>

STK_SPECIALIZED void make_rows(const stk_warp_tile *tile, int channels, bool linear)
{
    const source s = source_of(tile, channels); /* a copy is safe from the stores */
    const int64_t left_over = tile->columns % GROUP, whole = tile->columns - left_over;

    for (int row = 0; row < tile->rows; row++) {
        const vector x = broadcast(tile->row_x[row]), y = broadcast(tile->row_y[row]);
        uint8_t *out = tile->out + row * tile->out_stride, last[sizeof(vector)];

        for (int64_t i = 0; i < whole; i += GROUP)
            store_group(out + i * channels, make_group(&s, tile, x, y, i, channels, linear),
                        channels);
        if (left_over) {
            store_group(last, make_group(&s, tile, x, y, whole, channels, linear), channels);
            memcpy(out + whole * channels, last, (size_t)(left_over * channels));
        }
    }
}

STK_SPECIALIZED void make_tile_of(const stk_warp_tile *tile, int channels)
{
    if (tile->source.linear)
        make_rows(tile, channels, true);
    else
        make_rows(tile, channels, false);
}

STK_SPECIALIZED void make_tile(const stk_warp_tile *tile)
{
    if (tile->source.channels == 1)
        make_tile_of(tile, 1);
    else if (tile->source.channels == 2)
        make_tile_of(tile, 2);
    else if (tile->source.channels == 3)
        make_tile_of(tile, 3);
    else
        make_tile_of(tile, 4);
}

#endif
