/* Warping 8-bit images in fixed point, to within 0.55 of the exact value before rounding.
 *
 * A position is clamped into the image, which repeats the border. A fill is then mixed in by how
 * far the position had to move, which is the same as giving it to the taps that lie outside. So
 * pixels at the edge are vectorised like the others. */
#ifndef STK_KERNELS_WARP_BYTES_H
#define STK_KERNELS_WARP_BYTES_H

#include "kernels/warp/warp.h"

enum {
    STK_WARP_BITS = 16,    /* fractional bits of a position */
    STK_WARP_GROUP = 8,    /* the most pixels that vector code makes at once */
    STK_WARP_TILE = 256,   /* the most columns and rows of a tile */
    STK_WARP_ACROSS = 255, /* the sum of the two horizontal weights, each of which is a byte */
    STK_WARP_DOWN = 16448, /* that of the vertical ones: the product of the sums is about 2^22 */
};

/* The input, and how it is sampled. */
typedef struct stk_warp_source {
    const uint8_t *in;
    int32_t in_width, in_height, channels;
    bool linear, fills;
    uint8_t fill;
    int32_t last_x, last_y; /* positions are clamped to these */
} stk_warp_source;

/* Part of the output. A pixel's position in the input is the sum of its row's and its column's, so
 * rounding errors do not build up. The columns go on to the end of a group. */
typedef struct stk_warp_tile {
    stk_warp_source source;
    uint32_t fill; /* a byte for each channel; all are the source's if that is linear */
    uint8_t *out;
    int32_t columns, rows;
    int64_t out_stride;
    int32_t column_x[STK_WARP_TILE], column_y[STK_WARP_TILE];
    int32_t row_x[STK_WARP_TILE], row_y[STK_WARP_TILE];
} stk_warp_tile;

void stk_warp_make_tile(stk_simd level, const stk_warp_tile *tile);
void stk_warp_tile_avx2(const stk_warp_tile *tile);
void stk_warp_tile_neon(const stk_warp_tile *tile);

/* Whether the types, sizes and positions are within reach of stk_warp_bytes(). */
bool stk_warp_suits_bytes(const stk_warp *warp);
stk_warp_source stk_warp_source_of(const stk_warp *warp);
void stk_warp_bytes(stk_simd level, const stk_warp *warp);

#endif
