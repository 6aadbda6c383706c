/* Resampling on the GPU, with the CPU's arithmetic. One kernel fills a table of weights for each
 * axis. Then 8-bit images are made a strip at a time in shared memory, and all else an axis at a
 * time in device memory. */
#ifndef STK_KERNELS_RESAMPLE_RESAMPLE_CUDA_H
#define STK_KERNELS_RESAMPLE_RESAMPLE_CUDA_H

#include "kernels/resample/pixel.h"

enum {
    STK_RESAMPLE_THREADS = 128,
    STK_RESAMPLE_PER_BLOCK = 4 * STK_RESAMPLE_THREADS, /* elements, along one axis */
    STK_STRIP_ROWS = 8,
    STK_STRIP_ELEMENTS = 1536, /* of a row of the input: 512 RGB pixels */
    STK_STRIP_MOST_COLUMNS = 1024,
    STK_STRIP_MOST_CHANNELS = 4,
};

/* Output pixel o is the sum over k < taps of weights[k * pitch + o] * input[first[o] + k], so that
 * neighbouring threads read neighbouring weights. The last pixel repeats up to `pitch`, which is a
 * multiple of STK_STRIP_ROWS. */
typedef struct stk_weight_table {
    stk_address first; /* int64_t */
    stk_address real;  /* float */
    stk_address fixed; /* int32_t; 0 if there is no need */
    int64_t count, pitch, taps;
} stk_weight_table;

/* A thread for each pixel of the table. */
typedef struct stk_weigh_job {
    stk_weight_table table;
    stk_resample_axis axis;
    stk_footprint print;
    stk_address knots;      /* 0 unless the filter is curved */
    int64_t origin, source; /* the first pixels of the output and of the input */
} stk_weigh_job;

/* A block for each strip. The output is dense, and offsets within either image fit 31 bits. */
typedef struct stk_strips_job {
    stk_address out, in; /* `in` is the row that has the lowest address */
    stk_weight_table y, x;
    int32_t in_bytes;       /* from `in` to the end of the row that has the highest */
    int32_t top, in_stride; /* the offset of row 0, and from a row to the next */
    int32_t channels;
    uint32_t per_channel;     /* 2^16 / channels, rounded up */
    uint32_t columns, across; /* of a strip, and how many strips lie side by side */
} stk_strips_job;

/* Strides in elements, for the axes before the resampled one and for that. Those after it are
 * dense. */
typedef struct stk_axis_view {
    stk_address data;
    stk_type type;
    int64_t outer_stride, stride;
} stk_axis_view;

typedef struct stk_axis_job {
    stk_axis_view out, in;
    stk_weight_table table;
    int64_t inner, elements; /* after the axis, and in all of the output */
} stk_axis_job;

extern const stk_kernel stk_kernel_resample_table, stk_kernel_resample_strips,
    stk_kernel_resample_pass;

#endif
