/* Makes a group of eight pixels at a time, each in 32 bits whatever its number of channels. Pixels
 * are fetched by broadcasts and blends, as the gather instructions are slow on many processors. */
#include "kernels/warp/bytes.h"

#include "kernels/common/vectors_avx2.h"

enum { GROUP = STK_WARP_GROUP };

typedef __m256i vector;

#define BOTH_LANES(...) _mm256_setr_epi8(__VA_ARGS__, __VA_ARGS__)

/* What the loops need of a tile, where stores to the output cannot be feared to change it. */
typedef struct {
    const uint8_t *in;
    int64_t stride;
    __m256i last_x, last_y;
    __m256i steps;     /* pixels per column and per row, as pairs of words */
    __m256i last_load; /* the offset of the image's last four bytes */
    __m256i fill;      /* in each pixel */
    __m256i fixed_fill;
    bool fills;
} source;

typedef struct {
    __m256i x, y;               /* clamped */
    __m256i beyond_x, beyond_y; /* what that took away */
} positions;

typedef union {
    __m256i all;
    uint32_t at[GROUP];
} offsets;

/* In bytes, of the pixels that the positions fall in. */
STK_SPECIALIZED __m256i find_pixels(const source *s, const positions *p, int channels)
{
    const __m256i whole = _mm256_blend_epi16(_mm256_srli_epi32(p->x, STK_WARP_BITS), p->y, 0xaa);

    return _mm256_mullo_epi32(_mm256_madd_epi16(whole, s->steps), _mm256_set1_epi32(channels));
}

/* Loading the offsets back from memory leaves the vector units to do the arithmetic. */
STK_SPECIALIZED void spill(offsets *o, __m256i all)
{
    o->all = all;
    __asm__("" : "+m"(*o));
}

STK_SPECIALIZED __m256i broadcast_4(const uint8_t *from)
{
    return _mm256_broadcastd_epi32(_mm_loadu_si32(from));
}

STK_SPECIALIZED __m256i broadcast_8(const uint8_t *from)
{
    return _mm256_broadcastq_epi64(_mm_loadu_si64(from));
}

/* Pixels 0 and 1 of `at` in the low lane and 4 and 5 in the high one, which is how packing wants
 * them. These two load 4 bytes for each, repeated along the lane, and 8 bytes. */
STK_SPECIALIZED __m256i fetch_4(const uint8_t *in, const uint32_t *at)
{
    return _mm256_blend_epi32(
        _mm256_blend_epi32(broadcast_4(in + at[0]), broadcast_4(in + at[1]), 0xaa),
        _mm256_blend_epi32(broadcast_4(in + at[4]), broadcast_4(in + at[5]), 0xaa), 0xf0);
}

STK_SPECIALIZED __m256i fetch_8(const uint8_t *in, const uint32_t *at)
{
    return _mm256_blend_epi32(
        _mm256_blend_epi32(broadcast_8(in + at[0]), broadcast_8(in + at[1]), 0xcc),
        _mm256_blend_epi32(broadcast_8(in + at[4]), broadcast_8(in + at[5]), 0xcc), 0xf0);
}

STK_SPECIALIZED __m256i nearest_group(const source *s, const positions *p, int channels)
{
    const __m256i beyond = _mm256_or_si256(p->beyond_x, p->beyond_y);
    const __m256i wanted = find_pixels(s, p, channels);
    const __m256i loaded = _mm256_min_epi32(wanted, s->last_load);
    offsets o;

    spill(&o, loaded);
    const __m256i pixels =
        _mm256_srlv_epi32(_mm256_blend_epi32(fetch_4(s->in, o.at), fetch_4(s->in, o.at + 2), 0xcc),
                          _mm256_slli_epi32(_mm256_sub_epi32(wanted, loaded), 3));
    if (!s->fills)
        return pixels;
    return _mm256_blendv_epi8(s->fill, pixels, _mm256_cmpeq_epi32(beyond, _mm256_setzero_si256()));
}

/* Gives each pixel of one half of a group four words, made of two of its four bytes. */
STK_SPECIALIZED __m256i spread(__m256i group, int half, int low, int high)
{
    const __m256i pixel = BOTH_LANES(0, 0, 0, 0, 0, 0, 0, 0, 4, 4, 4, 4, 4, 4, 4, 4);
    const __m256i bytes = _mm256_set1_epi16((short)((8 * half + low) | (8 * half + high) << 8));

    return _mm256_shuffle_epi8(group, _mm256_add_epi8(pixel, bytes));
}

/* Blends four pairs of pixels, which start `skip` bytes into what was fetched. */
STK_SPECIALIZED __m256i blend_across(__m256i fetched, __m256i weights, int channels, int skip)
{
    const __m256i channel = BOTH_LANES(0, 0, 1, 1, 2, 2, 3, 3, 8, 8, 9, 9, 10, 10, 11, 11);
    const __m256i pair = _mm256_set1_epi16((short)(skip | (skip + channels) << 8));
    const __m256i pairs = _mm256_shuffle_epi8(fetched, _mm256_add_epi8(channel, pair));

    return _mm256_maddubs_epi16(weights, _mm256_xor_si256(pairs, _mm256_set1_epi8(-128)));
}

/* The lower row is loaded from before its pixels, so that no load passes the end of the image. */
STK_SPECIALIZED __m256i blend_half(const source *s, const offsets *o, __m256i weights, int half,
                                   int channels)
{
    const int skip = 8 - 2 * channels;
    const __m256i across = _mm256_xor_si256(spread(weights, half, 0, 0), _mm256_set1_epi16(255));
    const __m256i lower = spread(weights, half, 2, 3);
    const __m256i upper = _mm256_sub_epi16(_mm256_set1_epi16(STK_WARP_DOWN), lower);
    const __m256i top = fetch_8(s->in, o->at + 2 * half);
    const __m256i bottom = fetch_8(s->in + s->stride - skip, o->at + 2 * half);

    return _mm256_add_epi16(
        _mm256_mulhrs_epi16(blend_across(top, across, channels, 0), upper),
        _mm256_mulhrs_epi16(blend_across(bottom, across, channels, skip), lower));
}

STK_SPECIALIZED __m256i fill_shares(const positions *p)
{
    const __m256i all = _mm256_set1_epi32(INT16_MAX);
    const __m256i x = _mm256_min_epi32(_mm256_srli_epi32(_mm256_abs_epi32(p->beyond_x), 1), all);
    const __m256i y = _mm256_min_epi32(_mm256_srli_epi32(_mm256_abs_epi32(p->beyond_y), 1), all);

    return _mm256_min_epi32(_mm256_sub_epi32(_mm256_add_epi32(x, y), _mm256_mulhrs_epi16(x, y)),
                            all);
}

STK_SPECIALIZED __m256i mix_fill(const source *s, __m256i values, __m256i shares, int half)
{
    const __m256i missing = _mm256_sub_epi16(s->fixed_fill, values);

    return _mm256_add_epi16(values, _mm256_mulhrs_epi16(missing, spread(shares, half, 0, 1)));
}

STK_SPECIALIZED __m256i blend_group(const source *s, const positions *p, int channels,
                                    const __m256i *shares)
{
    const __m256i fractions = _mm256_blend_epi16(p->x, _mm256_slli_epi32(p->y, 16), 0xaa);
    const __m256i weights = _mm256_mulhrs_epi16(
        _mm256_srli_epi16(fractions, 1), _mm256_set1_epi32(STK_WARP_ACROSS | STK_WARP_DOWN << 16));
    const __m256i to_whole = _mm256_set1_epi16(256);
    offsets o;

    spill(&o, find_pixels(s, p, channels));
    __m256i first = blend_half(s, &o, weights, 0, channels);
    __m256i second = blend_half(s, &o, weights, 1, channels);
    if (shares) {
        first = mix_fill(s, first, *shares, 0);
        second = mix_fill(s, second, *shares, 1);
    }
    return _mm256_xor_si256(_mm256_packs_epi16(_mm256_mulhrs_epi16(first, to_whole),
                                               _mm256_mulhrs_epi16(second, to_whole)),
                            _mm256_set1_epi8(-128));
}

STK_SPECIALIZED __m256i linear_group(const source *s, const positions *p, int channels)
{
    const __m256i beyond = _mm256_or_si256(p->beyond_x, p->beyond_y);

    if (__builtin_expect(!s->fills || _mm256_testz_si256(beyond, beyond), 1))
        return blend_group(s, p, channels, NULL);
    const __m256i shares = fill_shares(p);
    if (_mm256_testc_si256(shares, _mm256_set1_epi32(INT16_MAX)))
        return s->fill;
    return blend_group(s, p, channels, &shares);
}

STK_SPECIALIZED void store_group(uint8_t *out, __m256i pixels, int channels)
{
#define BYTE(i) (char)((i) / channels * 4 + (i) % channels)
#define FOUR(i) BYTE(i), BYTE((i) + 1), BYTE((i) + 2), BYTE((i) + 3)
    const __m256i lanes =
        _mm256_shuffle_epi8(pixels, BOTH_LANES(FOUR(0), FOUR(4), FOUR(8), FOUR(12)));
    const __m128i low = _mm256_castsi256_si128(lanes), high = _mm256_extracti128_si256(lanes, 1);
#undef FOUR
#undef BYTE

    if (channels == 1) {
        _mm_storeu_si64(out, _mm_unpacklo_epi32(low, high));
    } else if (channels == 2) {
        _mm_storeu_si128((__m128i *)out, _mm_unpacklo_epi64(low, high));
    } else if (channels == 3) {
        _mm_storeu_si128((__m128i *)out, low);
        _mm_storeu_si64(out + 12, high);
        _mm_storeu_si32(out + 20, _mm_srli_si128(high, 8));
    } else {
        store_vector(out, pixels);
    }
}

STK_SPECIALIZED __m256i make_group(const source *s, const stk_warp_tile *tile, __m256i row_x,
                                   __m256i row_y, int64_t column, int channels, bool linear)
{
    const __m256i zero = _mm256_setzero_si256();
    const __m256i x = _mm256_add_epi32(row_x, load_vector(&tile->column_x[column]));
    const __m256i y = _mm256_add_epi32(row_y, load_vector(&tile->column_y[column]));
    positions p;

    p.x = _mm256_min_epi32(_mm256_max_epi32(x, zero), s->last_x);
    p.y = _mm256_min_epi32(_mm256_max_epi32(y, zero), s->last_y);
    p.beyond_x = _mm256_sub_epi32(x, p.x);
    p.beyond_y = _mm256_sub_epi32(y, p.y);
    return linear ? linear_group(s, &p, channels) : nearest_group(s, &p, channels);
}

STK_SPECIALIZED source source_of(const stk_warp_tile *tile, int channels)
{
    return (source){
        .in = tile->source.in,
        .stride = tile->source.in_width * channels,
        .last_x = _mm256_set1_epi32(tile->source.last_x),
        .last_y = _mm256_set1_epi32(tile->source.last_y),
        .steps = _mm256_set1_epi32(1 | tile->source.in_width << 16),
        .last_load =
            _mm256_set1_epi32(tile->source.in_width * tile->source.in_height * channels - 4),
        .fill = _mm256_set1_epi32((int32_t)tile->fill),
        .fixed_fill = _mm256_set1_epi16((short)((tile->source.fill - 128) * 128)),
        .fills = tile->source.fills,
    };
}

STK_SPECIALIZED vector broadcast(int32_t position)
{
    return _mm256_set1_epi32(position);
}

#include "kernels/warp/tile_loops.h"

void stk_warp_tile_avx2(const stk_warp_tile *tile)
{
    make_tile(tile);
}
