#include "kernels/yuv/yuv.h"

#include <arm_neon.h>

enum { VECTOR = 16 };

STK_SPECIALIZED int16x8_t weigh(uint8x8_t bytes, int16_t weight)
{
    return vqrdmulhq_n_s16(vreinterpretq_s16_u16(vshll_n_u8(bytes, STK_YUV_SAMPLE_SHIFT)), weight);
}

STK_SPECIALIZED int16x8_t weigh_chroma(const uint8_t *cb, const uint8_t *cr, const int16_t row[4])
{
    return vaddq_s16(vaddq_s16(weigh(vld1_u8(cb), row[1]), weigh(vld1_u8(cr), row[2])),
                     vdupq_n_s16(row[3]));
}

STK_SPECIALIZED uint8x16_t make_channel(uint8x16_t y, const uint8_t *cb, const uint8_t *cr,
                                        const int16_t row[4], int shift_x)
{
    const int16x8_t first = weigh_chroma(cb, cr, row);
    const int16x8_t low = shift_x ? vzip1q_s16(first, first) : first;
    const int16x8_t high = shift_x ? vzip2q_s16(first, first) : weigh_chroma(cb + 8, cr + 8, row);

    return vcombine_u8(
        vqshrun_n_s16(vaddq_s16(low, weigh(vget_low_u8(y), row[0])), STK_YUV_SUM_BITS),
        vqshrun_n_s16(vaddq_s16(high, weigh(vget_high_u8(y), row[0])), STK_YUV_SUM_BITS));
}

/* The last vector overlaps the one before it. As a copy, the matrix is safe from the stores. */
STK_SPECIALIZED void convert_row(uint8_t *to, const uint8_t *const rows[3], int64_t width,
                                 int shift_x, stk_yuv_matrix matrix)
{
    for (int64_t next = 0; next < width; next += VECTOR) {
        const int64_t x = next + VECTOR <= width ? next : width - VECTOR;
        const uint8x16_t y = vld1q_u8(rows[0] + x);
        const uint8_t *cb = rows[1] + (x >> shift_x), *cr = rows[2] + (x >> shift_x);
        const uint8x16x3_t pixels = {{make_channel(y, cb, cr, matrix.fixed[0], shift_x),
                                      make_channel(y, cb, cr, matrix.fixed[1], shift_x),
                                      make_channel(y, cb, cr, matrix.fixed[2], shift_x)}};
        vst3q_u8(to + 3 * x, pixels);
    }
}

void stk_convert_yuv_row_neon(uint8_t *to, const uint8_t *const rows[3], int64_t width, int shift_x,
                              const stk_yuv_matrix *matrix)
{
    if (shift_x)
        convert_row(to, rows, width, 1, *matrix);
    else
        convert_row(to, rows, width, 0, *matrix);
}
