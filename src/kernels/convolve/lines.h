/* What the two kinds of convolution share: rows as lines of float or int16, with margins. */
#ifndef STK_KERNELS_CONVOLVE_LINES_H
#define STK_KERNELS_CONVOLVE_LINES_H

#include "kernels/common/scratch_layout.h"
#include "kernels/convolve/border.h"
#include "kernels/convolve/loops.h"

stk_filter_taps stk_lay_out_taps(stk_scratch_layout *layout, int64_t count);

typedef struct stk_line_format {
    const stk_filter_data *data;
    const stk_line_loops *loops;
    int64_t element_size;
    int64_t length; /* elements in a row of the input */
} stk_line_format;

stk_line_format stk_line_format_for(const stk_filter_data *data, bool fixed, stk_simd level);

void stk_load_line(const stk_line_format *format, void *line, const void *in, int64_t z, int64_t y);
/* Makes row number `row` of an output whose rows have `length` elements. `spare` is a line. */
void stk_store_sum(const stk_line_format *format, void *out, int64_t row, int64_t length,
                   const stk_filter_taps *taps, void *spare);

/* The elements to either side of a line, and which of its own each one repeats. */
typedef struct stk_margins {
    int64_t left, right;
    int64_t *sources;
} stk_margins;

/* For so many pixels to either side. */
stk_margins stk_lay_out_margins(stk_scratch_layout *layout, const stk_line_format *format,
                                int64_t left, int64_t right);
void stk_map_margins(const stk_line_format *format, const stk_margins *margins,
                     stk_filter_border border);
/* For any border but the constant one. */
void stk_fill_margins(const stk_line_format *format, const stk_margins *margins, void *line);

/* Lines that each start at a cache line, with room for margins around them. */
typedef struct stk_line_store {
    char *first;
    int64_t count, stride;
} stk_line_store;

stk_line_store stk_lay_out_lines(stk_scratch_layout *layout, const stk_line_format *format,
                                 const stk_margins *margins, int64_t count);

static inline void *stk_stored_line(const stk_line_store *store, int64_t index)
{
    return store->first + index * store->stride;
}

#endif
