/* What several NEON kernels do to vectors. */
#ifndef STK_KERNELS_COMMON_VECTORS_NEON_H
#define STK_KERNELS_COMMON_VECTORS_NEON_H

#include "os/simd.h"

#include <arm_neon.h>

/* From -128..127 to 0..255, and back. */
STK_SPECIALIZED uint8x16_t uncentre(int8x16_t samples)
{
    return veorq_u8(vreinterpretq_u8_s8(samples), vdupq_n_u8(0x80));
}

STK_SPECIALIZED int8x16_t centre(uint8x16_t pixels)
{
    return vreinterpretq_s8_u8(veorq_u8(pixels, vdupq_n_u8(0x80)));
}

/* A round interleaves vector i with the one half the matrix later. Number each element by its
 * vector, then its place: that rotates the number left by a bit, so some rounds transpose. */
#define DEFINE_TRANSPOSE(name, Vector, suffix, side)                                               \
    STK_SPECIALIZED void name(Vector v[side])                                                      \
    {                                                                                              \
        _Pragma("GCC unroll 4") for (int moved = 1; moved < (side); moved *= 2)                    \
        {                                                                                          \
            Vector before[side];                                                                   \
            for (int i = 0; i < (side); i++)                                                       \
                before[i] = v[i];                                                                  \
            for (int i = 0; i < (side) / 2; i++) {                                                 \
                v[2 * i] = vzip1q_##suffix(before[i], before[i + (side) / 2]);                     \
                v[2 * i + 1] = vzip2q_##suffix(before[i], before[i + (side) / 2]);                 \
            }                                                                                      \
        }                                                                                          \
    }

DEFINE_TRANSPOSE(transpose_bytes, uint8x16_t, u8, 16)
DEFINE_TRANSPOSE(transpose_words, int16x8_t, s16, 8)

/* An index beyond 15 gives zero, so a shuffle can widen four bytes as it picks them. */
STK_SPECIALIZED float32x4_t pick_floats(uint8x16_t bytes, int32x4_t places)
{
    return vcvtq_f32_u32(vreinterpretq_u32_u8(vqtbl1q_u8(bytes, vreinterpretq_u8_s32(places))));
}

/* As stk_convert() does, this rounds halves away from zero, saturates, and makes NaN zero. */
STK_SPECIALIZED int16x8_t round_to_words(float32x4_t low, float32x4_t high)
{
    return vqmovn_high_s32(vqmovn_s32(vcvtaq_s32_f32(low)), vcvtaq_s32_f32(high));
}

#endif
