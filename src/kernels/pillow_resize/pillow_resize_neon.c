/* The last vector of a row, and the last tiles, overlap those before them. */
#include "kernels/pillow_resize/pillow_resize.h"

#include "base/arith.h"
#include "kernels/common/vectors_neon.h"

#include <string.h>

enum { VECTOR = 16 };

STK_SPECIALIZED void add_products(uint32x4_t sums[2], uint16x8_t values, uint32_t weight)
{
    sums[0] = vmlaq_n_u32(sums[0], vmovl_u16(vget_low_u16(values)), weight);
    sums[1] = vmlaq_n_u32(sums[1], vmovl_high_u16(values), weight);
}

STK_SPECIALIZED int16x8_t high_halves(const uint32x4_t sums[2])
{
    return vuzp2q_s16(vreinterpretq_s16_u32(sums[0]), vreinterpretq_s16_u32(sums[1]));
}

STK_SPECIALIZED void blend_row(uint8_t *restrict out, const uint8_t *in, int64_t stride,
                               int64_t length, const int32_t *weights, int64_t count)
{
    for (int64_t next = 0; next < length; next += VECTOR) {
        const int64_t x = STK_MIN(next, length - VECTOR);
        uint32x4_t left[2] = {0}, right[2] = {0};

        for (int64_t k = 0; k < count; k++) {
            const uint8x16_t bytes = vld1q_u8(in + k * stride + x);

            add_products(left, vmovl_u8(vget_low_u8(bytes)), (uint32_t)weights[k]);
            add_products(right, vmovl_high_u8(bytes), (uint32_t)weights[k]);
        }
        const uint8x8_t start = vqrshrun_n_s16(high_halves(left), STK_PILLOW_BITS - 16);
        vst1q_u8(out + x, vqrshrun_high_n_s16(start, high_halves(right), STK_PILLOW_BITS - 16));
    }
}

static void blend(stk_byte_rows out, stk_byte_rows in, const stk_pillow_taps *table)
{
    if (out.length < VECTOR) {
        stk_pillow_loops_portable.blend(out, in, table);
        return;
    }
    for (int64_t y = 0; y < out.count; y++) {
        const stk_pillow_taps taps = table[y];
        const uint8_t *from = in.data + taps.first * in.stride;
        uint8_t *to = out.data + y * out.stride;

        if (taps.count == 1 && taps.weights[0] == 1 << STK_PILLOW_BITS)
            memcpy(to, from, (size_t)out.length);
        else
            STK_WITH_TAPS(taps.count, blend_row, to, from, in.stride, out.length, taps.weights);
    }
}

static void transpose(uint8_t *out, int64_t out_stride, stk_byte_rows in)
{
    if (in.count < VECTOR || in.length < VECTOR) {
        stk_pillow_loops_portable.transpose(out, out_stride, in);
        return;
    }
    for (int64_t row = 0; row < in.count; row += VECTOR)
        for (int64_t column = 0; column < in.length; column += VECTOR) {
            const int64_t y = STK_MIN(row, in.count - VECTOR);
            const int64_t x = STK_MIN(column, in.length - VECTOR);
            uint8x16_t tile[VECTOR];

            for (int i = 0; i < VECTOR; i++)
                tile[i] = vld1q_u8(in.data + (y + i) * in.stride + x);
            transpose_bytes(tile);
            for (int i = 0; i < VECTOR; i++)
                vst1q_u8(out + (x + i) * out_stride + y, tile[i]);
        }
}

const stk_pillow_loops stk_pillow_loops_neon = {.blend = blend, .transpose = transpose};
