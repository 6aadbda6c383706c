/* A Hann-windowed sinc, as a polyphase table. */
#ifndef STK_KERNELS_SINC_FILTER_H
#define STK_KERNELS_SINC_FILTER_H

#include <stddef.h>

enum { STK_SINC_LANES = 8, STK_SINC_MAX_WIDENING = 1024 };

/* Row p of the table is for a position p / phases past an input sample, and its first tap is for
 * the sample `before` before that one. A row has groups of STK_SINC_LANES taps, each followed by
 * their differences to the next row. */
typedef struct stk_sinc_filter {
    int lobes;       /* on each side */
    double widening; /* the width of a lobe in input samples, from 1 to STK_SINC_MAX_WIDENING */
    int phases;      /* a power of two */
    int before;
    int taps; /* a multiple of STK_SINC_LANES */
    const float *table;
} stk_sinc_filter;

/* All but the table. */
stk_sinc_filter stk_design_sinc(int lobes, double widening);

size_t stk_sinc_table_bytes(const stk_sinc_filter *filter);
/* Writes the table, and points the filter at it. */
void stk_tabulate_sinc(stk_sinc_filter *filter, float *table);

#endif
