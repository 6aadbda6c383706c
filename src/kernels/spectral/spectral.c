/* Four lanes are a vector on every x86-64 and AArch64. */
#define STK_LANES 4
#include "kernels/spectral/loops.h"

STK_SPECIALIZED void transpose(float *to, int64_t to_step, const float *from, int64_t from_step)
{
    lanes rows[STK_LANES];

    for (int i = 0; i < STK_LANES; i++)
        memcpy(&rows[i], from + i * from_step, sizeof(lanes));
    for (int i = 0; i < STK_LANES; i++) {
        const lanes column = {rows[0][i], rows[1][i], rows[2][i], rows[3][i]};
        memcpy(to + i * to_step, &column, sizeof column);
    }
}

const stk_spectral_kernels *stk_spectral_kernels_for(stk_simd level)
{
    static const stk_spectral_kernels portable = {scratch_bytes, transform_lines, greatest,
                                                  to_decibels};

    return STK_IF_AVX2(level, &stk_spectral_kernels_avx2, &portable);
}
