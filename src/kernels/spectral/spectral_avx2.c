#define STK_LANES 8
#include "kernels/spectral/loops.h"

#include <immintrin.h>

/* Loading by halves does the one step that crosses them. */
STK_SPECIALIZED void transpose(float *to, int64_t to_step, const float *from, int64_t from_step)
{
    for (int column = 0; column < STK_LANES; column += 4) {
        __m256 rows[4];
        for (int i = 0; i < 4; i++)
            rows[i] = _mm256_loadu2_m128(from + (i + 4) * from_step + column,
                                         from + i * from_step + column);
        const __m256 a = _mm256_unpacklo_ps(rows[0], rows[2]);
        const __m256 b = _mm256_unpackhi_ps(rows[0], rows[2]);
        const __m256 c = _mm256_unpacklo_ps(rows[1], rows[3]);
        const __m256 d = _mm256_unpackhi_ps(rows[1], rows[3]);

        _mm256_storeu_ps(to + column * to_step, _mm256_unpacklo_ps(a, c));
        _mm256_storeu_ps(to + (column + 1) * to_step, _mm256_unpackhi_ps(a, c));
        _mm256_storeu_ps(to + (column + 2) * to_step, _mm256_unpacklo_ps(b, d));
        _mm256_storeu_ps(to + (column + 3) * to_step, _mm256_unpackhi_ps(b, d));
    }
}

const stk_spectral_kernels stk_spectral_kernels_avx2 = {scratch_bytes, transform_lines, greatest,
                                                        to_decibels};
