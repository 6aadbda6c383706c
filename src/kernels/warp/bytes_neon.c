/* Makes four pixels at a time, each in 32 bits whatever its number of channels. */
#include "kernels/warp/bytes.h"

#include "kernels/common/vectors_neon.h"

#include <string.h>

enum { GROUP = 4 };

typedef int32x4_t vector;
typedef stk_warp_source source;

#define FOUR(X, i) X(i), X((i) + 1), X((i) + 2), X((i) + 3)
#define EACH_BYTE(X) ((uint8x16_t){FOUR(X, 0), FOUR(X, 4), FOUR(X, 8), FOUR(X, 12)})

typedef struct {
    int32x4_t x, y;               /* clamped */
    int32x4_t beyond_x, beyond_y; /* how far that moved them */
} positions;

/* In bytes, of the pixels that the positions fall in. */
STK_SPECIALIZED uint32x4_t find_pixels(const source *s, const positions *p, int channels)
{
    const int32x4_t pixels = vmlaq_n_s32(vshrq_n_s32(p->x, STK_WARP_BITS),
                                         vshrq_n_s32(p->y, STK_WARP_BITS), s->in_width);

    return vreinterpretq_u32_s32(vmulq_n_s32(pixels, channels));
}

STK_SPECIALIZED uint32x4_t is_outside(const positions *p)
{
    const int32x4_t beyond = vorrq_s32(p->beyond_x, p->beyond_y);

    return vtstq_s32(beyond, beyond);
}

STK_SPECIALIZED uint32_t fetch_4(const uint8_t *from)
{
    uint32_t bytes;

    memcpy(&bytes, from, sizeof bytes);
    return bytes;
}

/* A pixel among the image's last four bytes is loaded from before it, and shifted down. */
STK_SPECIALIZED uint8x16_t nearest_group(const source *s, const positions *p, uint32_t fill,
                                         int channels)
{
    const uint32_t last_load = (uint32_t)(s->in_width * s->in_height * channels - 4);
    const uint32x4_t wanted = find_pixels(s, p, channels);
    const uint32x4_t at = vminq_u32(wanted, vdupq_n_u32(last_load));
    const uint32x4_t loaded = {fetch_4(s->in + at[0]), fetch_4(s->in + at[1]),
                               fetch_4(s->in + at[2]), fetch_4(s->in + at[3])};
    const uint32x4_t pixels =
        vshlq_u32(loaded, vshlq_n_s32(vreinterpretq_s32_u32(vsubq_u32(at, wanted)), 3));

    return vreinterpretq_u8_u32(s->fills ? vbslq_u32(is_outside(p), vdupq_n_u32(fill), pixels)
                                         : pixels);
}

/* Gives the low 16 bits of lanes `first` and `first + 1` to each channel of two pixels. */
STK_SPECIALIZED int16x8_t spread(int32x4_t lanes, int first)
{
#define WORD(i) (uint8_t)(4 * (first + (i) / 8) + (i) % 2)
    return vreinterpretq_s16_u8(vqtbl1q_u8(vreinterpretq_u8_s32(lanes), EACH_BYTE(WORD)));
#undef WORD
}

/* Blends two pairs of pixels, which start `skip` bytes after `a` and `b`. Gives pixel - 128. */
STK_SPECIALIZED int16x8_t blend_across(const uint8_t *a, const uint8_t *b, int skip,
                                       uint8x16_t weights, int channels)
{
#define LEFT_THEN_RIGHT(i) (uint8_t)(skip + (i) / 8 * channels + (i) % 8 / 4 * 8 + (i) % 4)
    const uint8x16_t pixels =
        vqtbl1q_u8(vcombine_u8(vld1_u8(a), vld1_u8(b)), EACH_BYTE(LEFT_THEN_RIGHT));
#undef LEFT_THEN_RIGHT
    const uint16x8_t left = vmlal_u8(vdupq_n_u16((uint16_t)(-128 * STK_WARP_ACROSS)),
                                     vget_low_u8(pixels), vget_low_u8(weights));

    return vreinterpretq_s16_u16(vmlal_high_u8(left, pixels, weights));
}

/* Pixels `first` and `first + 1`. The lower row is loaded from before its pixels, so that no load
 * passes the end of the image. */
STK_SPECIALIZED int16x8_t blend_two(const source *s, uint32x4_t at, int32x4_t right,
                                    int32x4_t lower, int first, int channels)
{
    const int skip = 8 - 2 * channels;
    const uint8_t *top = s->in, *bottom = s->in + (s->in_width * channels - skip);
    const uint32_t a = at[first], b = at[first + 1];
#define LEFT_THEN_RIGHT(i) (uint8_t)(4 * (first + (i) % 8 / 4) + ((i) < 8))
    /* The second byte of a lane becomes 255 - right. */
    const uint8x16_t both = vreinterpretq_u8_s32(vsliq_n_s32(right, vmvnq_s32(right), 8));
    const uint8x16_t across = vqtbl1q_u8(both, EACH_BYTE(LEFT_THEN_RIGHT));
#undef LEFT_THEN_RIGHT
    const int16x8_t down = spread(lower, first), up = vsubq_s16(vdupq_n_s16(STK_WARP_DOWN), down);

    return vaddq_s16(
        vqrdmulhq_s16(blend_across(top + a, top + b, 0, across, channels), up),
        vqrdmulhq_s16(blend_across(bottom + a, bottom + b, skip, across, channels), down));
}

/* The rounded product of a number and a fraction of 2^15. */
STK_SPECIALIZED int32x4_t scale(int32x4_t a, int32x4_t b)
{
    return vqrdmulhq_s32(a, vshlq_n_s32(b, 16));
}

STK_SPECIALIZED int32x4_t weight_of(int32x4_t position, int32_t whole)
{
    const int32x4_t fraction = vandq_s32(vshrq_n_s32(position, 1), vdupq_n_s32(INT16_MAX));

    return scale(fraction, vdupq_n_s32(whole));
}

STK_SPECIALIZED int32x4_t fill_shares(const positions *p)
{
    const int32x4_t all = vdupq_n_s32(INT16_MAX);
    const int32x4_t x = vminq_s32(vshrq_n_s32(p->beyond_x, 1), all);
    const int32x4_t y = vminq_s32(vshrq_n_s32(p->beyond_y, 1), all);

    return vminq_s32(vsubq_s32(vaddq_s32(x, y), scale(x, y)), all);
}

STK_SPECIALIZED int16x8_t mix_fill(const source *s, int16x8_t values, int16x8_t shares)
{
    const int16x8_t missing = vsubq_s16(vdupq_n_s16((int16_t)((s->fill - 128) * 128)), values);

    return vaddq_s16(values, vqrdmulhq_s16(missing, shares));
}

STK_SPECIALIZED uint8x16_t linear_group(const source *s, const positions *p, int channels)
{
    const uint32x4_t at = find_pixels(s, p, channels);
    const int32x4_t right = weight_of(p->x, STK_WARP_ACROSS);
    const int32x4_t lower = weight_of(p->y, STK_WARP_DOWN);
    int16x8_t first = blend_two(s, at, right, lower, 0, channels);
    int16x8_t second = blend_two(s, at, right, lower, 2, channels);

    if (s->fills && vmaxvq_u32(is_outside(p))) {
        const int32x4_t shares = fill_shares(p);

        first = mix_fill(s, first, spread(shares, 0));
        second = mix_fill(s, second, spread(shares, 2));
    }
    return uncentre(vqrshrn_high_n_s16(vqrshrn_n_s16(first, 7), second, 7));
}

STK_SPECIALIZED void store_group(uint8_t *out, uint8x16_t pixels, int channels)
{
#define PACKED(i) (uint8_t)((i) / channels * 4 + (i) % channels)
    const uint32x4_t packed = vreinterpretq_u32_u8(vqtbl1q_u8(pixels, EACH_BYTE(PACKED)));
#undef PACKED

    for (int i = 0; i < channels; i++)
        memcpy(out + i * sizeof(uint32_t), &(uint32_t){packed[i]}, sizeof(uint32_t));
}

STK_SPECIALIZED uint8x16_t make_group(const source *s, const stk_warp_tile *tile, int32x4_t row_x,
                                      int32x4_t row_y, int64_t column, int channels, bool linear)
{
    const int32x4_t zero = vdupq_n_s32(0);
    const int32x4_t x = vaddq_s32(row_x, vld1q_s32(tile->column_x + column));
    const int32x4_t y = vaddq_s32(row_y, vld1q_s32(tile->column_y + column));
    positions p;

    p.x = vminq_s32(vmaxq_s32(x, zero), vdupq_n_s32(s->last_x));
    p.y = vminq_s32(vmaxq_s32(y, zero), vdupq_n_s32(s->last_y));
    p.beyond_x = vabdq_s32(x, p.x);
    p.beyond_y = vabdq_s32(y, p.y);
    return linear ? linear_group(s, &p, channels) : nearest_group(s, &p, tile->fill, channels);
}

STK_SPECIALIZED source source_of(const stk_warp_tile *tile, int channels)
{
    (void)channels;
    return tile->source;
}

STK_SPECIALIZED vector broadcast(int32_t position)
{
    return vdupq_n_s32(position);
}

#include "kernels/warp/tile_loops.h"

void stk_warp_tile_neon(const stk_warp_tile *tile)
{
    make_tile(tile);
}
