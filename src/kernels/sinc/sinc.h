/* Resampling audio with a windowed sinc. */
#ifndef STK_KERNELS_SINC_SINC_H
#define STK_KERNELS_SINC_SINC_H

#include "kernels/sinc/filter.h"
#include "kernels/sinc/samples.h"
#include "os/simd.h"

/* A part of a signal, with its channels interleaved. */
typedef struct stk_signal {
    void *data;
    stk_type type;
    int64_t start, length;
} stk_signal;

/* Output sample i lies at i * step in the input. */
typedef struct stk_sinc {
    stk_sinc_filter filter;
    double step;
    /* As in DALI: only every 256th position is exact, and the others are sums of floats. */
    bool drifts;
    stk_sample_range range; /* of the floats that are filtered, which are 0 outside `in` */
    int64_t channels;
    stk_signal in, out;
} stk_sinc;

/* All input samples that `out` reads lie from `*first` up to `*end`, which may be outside the
 * signal. If `in` has those, `out` is the same bit for bit as that part of any longer result. It
 * looks at neither `in` nor the table. */
void stk_sinc_reach(const stk_sinc *sinc, int64_t *first, int64_t *end);

size_t stk_sinc_scratch_bytes(const stk_sinc *sinc);
void stk_sinc_resample(stk_simd level, const stk_sinc *sinc, void *scratch);

#endif
