/* Resampling along one axis: which input pixels make each output pixel, and with what weights.
 * Pixel i covers [i, i + 1). Beyond the input's edge, the edge pixel repeats. */
#ifndef STK_KERNELS_RESAMPLE_AXIS_H
#define STK_KERNELS_RESAMPLE_AXIS_H

#include <stoker/types.h>

typedef struct stk_resample_axis {
    int64_t in_extent, out_extent; /* both positive */
    float start;                   /* where the output's first edge lies in the input */
    float step;                    /* input pixels per output pixel; negative to flip */
    stk_interp filter;
    bool antialias; /* widens the filter by the step, if that is more than 1 */
    bool drifts;    /* nearest positions are a running sum of steps, rounding errors and all */
    int64_t base;   /* positions are reckoned from this input pixel, which sways only rounding */
} stk_resample_axis;

/* How far the filter reaches to either side, in input pixels; 0 for nearest neighbour. */
float stk_resample_reach(const stk_resample_axis *axis);

/* How many consecutive input pixels make one output pixel. */
int64_t stk_resample_taps(const stk_resample_axis *axis);

/* Calls `function(..., taps)`, with a constant for the numbers of taps that are common. */
#define STK_WITH_TAPS(taps, function, ...)                                                         \
    ((taps) == 2   ? function(__VA_ARGS__, 2)                                                      \
     : (taps) == 3 ? function(__VA_ARGS__, 3)                                                      \
     : (taps) == 4 ? function(__VA_ARGS__, 4)                                                      \
     : (taps) == 5 ? function(__VA_ARGS__, 5)                                                      \
                   : function(__VA_ARGS__, taps))

typedef struct stk_pixel_span {
    int64_t first, count;
} stk_pixel_span;

/* The input pixels that some output pixels, at least one, are made from. */
stk_pixel_span stk_resample_source(const stk_resample_axis *axis, stk_pixel_span wanted);

/* Fixed-point weights have this many fractional bits. */
enum { STK_WEIGHT_BITS = 14 };

/* A weight is held twice, as x86 broadcasts 32 bits for free and 16 bits at a price. */
typedef struct stk_fixed_weight {
    int16_t value, again;
} stk_fixed_weight;

/* Output pixel o is the sum over k < taps of weights[o * taps + k] * input[first[o] + k]. */
typedef struct stk_resample_weights {
    int64_t count, taps;
    int64_t *first;
    float *real;
    stk_fixed_weight *fixed; /* may be NULL; those of a pixel add up to exactly 1 */
} stk_resample_weights;

/* Fills the arrays for `weights->count` output pixels from `origin` on. `first` counts from the
 * start of their source. A pixel's weights do not depend on which others are asked for. */
void stk_resample_weigh(const stk_resample_axis *axis, int64_t origin,
                        const stk_resample_weights *weights);

#ifndef __CUDACC__
/* The part of a table from output pixel `start` on, of at most `most` pixels. */
static inline stk_resample_weights stk_weights_part(const stk_resample_weights *all, int64_t start,
                                                    int64_t most)
{
    return (stk_resample_weights){
        .count = all->count - start < most ? all->count - start : most,
        .taps = all->taps,
        .first = all->first + start,
        .real = all->real + start * all->taps,
        .fixed = all->fixed ? all->fixed + start * all->taps : NULL,
    };
}
#endif

#endif
