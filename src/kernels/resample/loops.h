/* The inner loops of resampling.
 *
 * An image is made in strips of as many rows as a vector has lanes. The vertical pass leaves a
 * strip transposed: one vector for each element of a row. The horizontal pass is then plain sums
 * of whole vectors, whatever the number of channels and taps, and its result is transposed back. */
#ifndef STK_KERNELS_RESAMPLE_LOOPS_H
#define STK_KERNELS_RESAMPLE_LOOPS_H

#include "kernels/resample/axis.h"
#include "os/simd.h"

enum { STK_FIXED_ROWS = 16, STK_REAL_ROWS = 8 };

/* One element of each row of a strip. It holds pixel - 128, with 7 fractional bits after the
 * vertical pass and 6 after the horizontal one, which leaves room for any filter's overshoot. */
typedef struct stk_fixed_column {
    _Alignas(32) int16_t row[STK_FIXED_ROWS];
} stk_fixed_column;

/* `width` consecutive elements, and others like them every `stride` bytes. */
typedef struct stk_resample_lines {
    void *data;
    stk_type type;
    int64_t width, stride;
} stk_resample_lines;

typedef struct stk_resample_loops {
    /* From uint8 to uint8 in fixed point. A strip of fewer rows than it has room for repeats the
     * last. Each product is rounded as (a * b + 2^14) >> 15. */
    void (*blend_rows)(stk_fixed_column *strip, const stk_resample_lines *in,
                       const stk_resample_weights *weights);
    void (*blend_columns)(stk_fixed_column *out, const stk_fixed_column *strip, int64_t channels,
                          const stk_resample_weights *weights);
    void (*store_rows)(const stk_resample_lines *out, int64_t rows, const stk_fixed_column *strip);

    /* Weighted sums of lines of uint8, int16, uint16 or float, as dense lines of float. */
    void (*blend_lines)(float *out, const stk_resample_lines *in,
                        const stk_resample_weights *weights);
    /* Both matrices are dense, and one of the extents is STK_REAL_ROWS. */
    void (*transpose)(float *out, const float *in, int64_t rows, int64_t columns);
} stk_resample_loops;

extern const stk_resample_loops stk_resample_loops_portable, stk_resample_loops_avx2,
    stk_resample_loops_neon;

const stk_resample_loops *stk_resample_loops_for(stk_simd level);

#endif
