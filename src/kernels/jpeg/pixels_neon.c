#include "kernels/jpeg/pixels.h"

#include "kernels/common/vectors_neon.h"
#include "kernels/jpeg/arithmetic.h"

#include <string.h>

/* The inverse DCT. A pass takes a vector for each frequency, in a block's order, and gives one for
 * each place. Its sums need 32 bits, so it works on four lines at a time. */

enum { F0, F4, F2, F6, F1, F3, F5, F7 };

STK_SPECIALIZED int32x4_t weigh(int16x4_t a, int16_t for_a, int16x4_t b, int16_t for_b)
{
    return vmlal_n_s16(vmull_n_s16(a, for_a), b, for_b);
}

STK_SPECIALIZED int32x4_t weigh_odd(const int16x4_t in[8], int16_t x1, int16_t x3, int16_t x5,
                                    int16_t x7)
{
    return vmlal_n_s16(vmlal_n_s16(weigh(in[F1], x1, in[F3], x3), in[F5], x5), in[F7], x7);
}

/* Columns come out finished. Rows come out as the high halves of their sums. */
STK_SPECIALIZED void butterfly(int16x4_t out[8], int i, int32x4_t even, int32x4_t odd, bool is_row)
{
    out[i] =
        is_row ? vaddhn_s32(even, odd) : vqrshrn_n_s32(vaddq_s32(even, odd), STK_IDCT_COLUMN_SHIFT);
    out[7 - i] =
        is_row ? vsubhn_s32(even, odd) : vqrshrn_n_s32(vsubq_s32(even, odd), STK_IDCT_COLUMN_SHIFT);
}

STK_SPECIALIZED void transform_four(int16x4_t v[8], bool is_row)
{
    const int32x4_t sum = weigh(v[F0], STK_COS4, v[F4], STK_COS4);
    const int32x4_t difference = weigh(v[F0], STK_COS4, v[F4], -STK_COS4);
    const int32x4_t outer = weigh(v[F2], STK_COS2, v[F6], STK_COS6);
    const int32x4_t inner = weigh(v[F2], STK_COS6, v[F6], -STK_COS2 - 1);
    const int32x4_t odd[4] = {
        weigh_odd(v, STK_COS1, STK_COS3, STK_COS5, STK_COS7),
        weigh_odd(v, STK_COS3, 1 - STK_COS7, 1 - STK_COS1, 1 - STK_COS5),
        weigh_odd(v, STK_COS5, 1 - STK_COS1, STK_COS7 + 1, STK_COS3),
        weigh_odd(v, STK_COS7, 1 - STK_COS5, STK_COS3, -STK_COS1),
    };

    butterfly(v, 0, vaddq_s32(sum, outer), odd[0], is_row);
    butterfly(v, 1, vaddq_s32(difference, inner), odd[1], is_row);
    butterfly(v, 2, vsubq_s32(difference, inner), odd[2], is_row);
    butterfly(v, 3, vsubq_s32(sum, outer), odd[3], is_row);
}

STK_SPECIALIZED void transform_and_transpose(int16x8_t v[8], bool is_row)
{
    int16x4_t low[8], high[8];

    for (int i = 0; i < 8; i++) {
        low[i] = vget_low_s16(v[i]);
        high[i] = vget_high_s16(v[i]);
    }
    transform_four(low, is_row);
    transform_four(high, is_row);
    for (int i = 0; i < 8; i++)
        v[i] = vcombine_s16(low[i], high[i]);
    transpose_words(v);
}

STK_SPECIALIZED void clear_block(int16_t *block)
{
    memset(block, 0, STK_DCT_SIZE * sizeof *block);
}

static void invert(int8_t *samples, ptrdiff_t stride, const stk_dct_run *given)
{
    const stk_dct_run run = *given;

    for (int b = 0; b < run.count; b++, samples += 8) {
        int16_t *block = stk_dct_block_at(&run, b);
        int16x8_t v[8];

        for (ptrdiff_t i = 0; i < 8; i += 2) {
            const int16x8x2_t terms = vld2q_s16(block + 8 * i);
            const int16x8x2_t quantizers = vld2q_s16((const int16_t *)run.quantizers + 8 * i);

            v[i] = vmulq_s16(terms.val[0], quantizers.val[0]);
            v[i + 1] = vmulq_s16(terms.val[1], quantizers.val[1]);
        }
        clear_block(block);
        transform_and_transpose(v, false);
        transform_and_transpose(v, true);
        for (int y = 0; y < 8; y++)
            vst1_s8(samples + y * stride, vqrshrn_n_s16(v[y], STK_IDCT_ROW_SHIFT - 16));
    }
}

static void clear(const stk_dct_run *given)
{
    const stk_dct_run run = *given;

    for (int i = 0; i < run.count; i++)
        clear_block(stk_dct_block_at(&run, i));
}

/* Upsampling and colour. */

enum { GROUP = 16 };

static void blend_down(int16_t *blended, const int8_t *near, const int8_t *far, int count)
{
    const int8x16_t three = vdupq_n_s8(3);

    for (int i = 0; i < count; i += GROUP) {
        const int8x16_t a = vld1q_s8(near + i), b = vld1q_s8(far + i);

        vst1q_s16(blended + i,
                  vmlal_s8(vmovl_s8(vget_low_s8(b)), vget_low_s8(a), vget_low_s8(three)));
        vst1q_s16(blended + i + 8, vmlal_high_s8(vmovl_high_s8(b), a, three));
    }
}

/* For every other pixel of a group. Only `group` changes along a row, so the rest is hoisted. */
STK_SPECIALIZED int16x8_t upsample(const int16_t *blended, bool halved_down, int x, ptrdiff_t group)
{
    const int16_t *from = blended + group * (GROUP / 2);
    const int16x8_t bias = vdupq_n_s16((int16_t)stk_upsampling_bias(true, halved_down, x, 0));
    const int16x8_t far = vaddq_s16(vld1q_s16(from + stk_far_sample(x)), bias);

    return vshrq_n_s16(vmlaq_n_s16(far, vld1q_s16(from + (x >> 1)), 3), 4);
}

STK_SPECIALIZED int8x16_t load_chroma(const stk_sample_row *row, int c, int first, ptrdiff_t group,
                                      bool halved)
{
    if (!halved)
        return vld1q_s8(row->chroma[c] + first + group * GROUP);
    return vtrn1q_s8(
        vreinterpretq_s8_s16(upsample(row->blended[c], row->halved_down, first, group)),
        vreinterpretq_s8_s16(upsample(row->blended[c], row->halved_down, first + 1, group)));
}

typedef struct {
    int16x8_t red, green, blue;
} primaries;

STK_SPECIALIZED int16x8_t weigh_chroma(int8x8_t cb, int8_t for_cb, int8x8_t cr, int8_t for_cr)
{
    return vmlal_s8(vmull_s8(cb, vdup_n_s8(for_cb)), cr, vdup_n_s8(for_cr));
}

/* All in 16 bits. Red's and blue's factors are a quarter of the exact ones. Green's are half, split
 * into high and low bytes. Each rounds as arithmetic.h does for every Cb and Cr. */
STK_SPECIALIZED primaries convert(int16x8_t luma, int8x8_t cb, int8x8_t cr)
{
    const int16x8_t sum =
        vsraq_n_s16(weigh_chroma(cb, 44, cr, 91), weigh_chroma(cb, 13, cr, 105), 8);

    return (primaries){
        .red = vaddq_s16(luma, vqrdmulhq_n_s16(vshll_n_s8(cr, 1), 22970)),
        .green = vsubq_s16(luma, vrshrq_n_s16(sum, 7)),
        .blue = vaddq_s16(luma, vqrdmulhq_n_s16(vshll_n_s8(cb, 1), 29033)),
    };
}

STK_SPECIALIZED uint8x16_t pack(int16x8_t low, int16x8_t high)
{
    return uncentre(vqmovn_high_s16(vqmovn_s16(low), high));
}

/* Converts group number `group` of those that start at pixel `first`. */
STK_SPECIALIZED void convert_group(uint8_t *pixels, const stk_sample_row *row, int first,
                                   ptrdiff_t group, bool halved, bool is_bgr)
{
    const int8x16_t luma = vld1q_s8(row->luma + first + group * GROUP);
    const int8x16_t cb = load_chroma(row, 0, first, group, halved);
    const int8x16_t cr = load_chroma(row, 1, first, group, halved);
    const primaries low = convert(vmovl_s8(vget_low_s8(luma)), vget_low_s8(cb), vget_low_s8(cr));
    const primaries high = convert(vmovl_high_s8(luma), vget_high_s8(cb), vget_high_s8(cr));
    const uint8x16_t red = pack(low.red, high.red), blue = pack(low.blue, high.blue);
    const uint8x16x3_t planes = {
        {is_bgr ? blue : red, pack(low.green, high.green), is_bgr ? red : blue}};

    vst3q_u8(pixels + group * GROUP * 3, planes);
}

#include "kernels/jpeg/color_loops.h"

const stk_jpeg_kernels stk_jpeg_kernels_neon = {invert, clear, blend_down, convert_full,
                                                convert_halved};
