/* The inner loops of convolution. Along any axis, a filter is a weighted sum of whole lines: other
 * rows, or the same row shifted by some pixels. So the loops need not know of channels or axes. */
#ifndef STK_KERNELS_CONVOLVE_LOOPS_H
#define STK_KERNELS_CONVOLVE_LOOPS_H

#include "os/simd.h"

/* Fractional bits of a fixed-point element: few enough for the sum of two to fit int16. */
enum { STK_LINE_BITS = 6 };

typedef union stk_tap_weight {
    float real;
    int16_t fixed[2]; /* the same twice, for a cheap broadcast; 15 fractional bits */
} stk_tap_weight;

typedef struct stk_filter_taps {
    const void **lines;
    stk_tap_weight *weights;
    int64_t count; /* at least 1 */
} stk_filter_taps;

void stk_set_real_weights(const stk_filter_taps *taps, const float *weights);
/* Rounds the first half of a symmetric window, and its middle, for the loops in fixed point. */
void stk_set_fixed_weights(const stk_filter_taps *taps, const float *weights);

/* `out` overlaps no line. */
typedef void stk_sum_loop(void *out, const stk_filter_taps *taps, int64_t length);

typedef struct stk_line_loops {
    void (*widen)(void *line, const uint8_t *bytes, int64_t length);
    stk_sum_loop *sum, *sum_to_bytes;
} stk_line_loops;

typedef struct stk_convolve_loops {
    /* Lines of float. Products are added in order, and bytes rounded as by stk_convert(). */
    stk_line_loops real;
    /* Lines of int16, an odd number of them. Weight k is for the sum of the kth line from either
     * end, so the middle one counts twice. Each product is rounded as (a * b + 2^14) >> 15. */
    stk_line_loops fixed;
} stk_convolve_loops;

extern const stk_convolve_loops stk_convolve_loops_portable, stk_convolve_loops_avx2;

const stk_convolve_loops *stk_convolve_loops_for(stk_simd level);

#endif
