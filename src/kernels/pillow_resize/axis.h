/* Resampling along one axis as Pillow does: which input pixels make each output pixel, and with
 * what weights. The filter is cut off at the input's edges, and what remains is scaled to 1. */
#ifndef STK_KERNELS_PILLOW_RESIZE_AXIS_H
#define STK_KERNELS_PILLOW_RESIZE_AXIS_H

#include "kernels/resample/axis.h"

/* Weights have this many fractional bits. x86 multiplies them in two halves. */
enum { STK_PILLOW_BITS = 22, STK_PILLOW_LOW_BITS = 11 };

typedef struct stk_pillow_axis {
    int64_t in_extent, out_extent; /* both positive */
    stk_interp filter;             /* nearest, linear, cubic or Lanczos */
    bool antialias;
    /* PyTorch keeps only 16 bits of a weight, and its nearest pixel is under the output's first
     * edge instead of its centre. */
    bool as_torch;
} stk_pillow_axis;

/* An output pixel is a weighted sum of `count` input pixels, from `first` on. */
typedef struct stk_pillow_taps {
    int32_t first, count;
    int32_t *weights;
    int16_t *high, *low; /* the same, in halves */
} stk_pillow_taps;

/* The input pixels that some output pixels, at least one, are made from. */
stk_pixel_span stk_pillow_source(const stk_pillow_axis *axis, stk_pixel_span wanted);

/* No entry of the axis has a greater count. */
int64_t stk_pillow_most_taps(const stk_pillow_axis *axis);

/* Makes a table in `memory`, with an entry for each wanted pixel. `first` counts from the start of
 * their source. The size is whole cache lines. */
size_t stk_pillow_table_size(const stk_pillow_axis *axis, int64_t count);
const stk_pillow_taps *stk_pillow_weigh(const stk_pillow_axis *axis, stk_pixel_span wanted,
                                        void *memory);

#endif
