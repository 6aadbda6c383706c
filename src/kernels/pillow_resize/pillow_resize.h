/* Resizing bytes as Pillow does: one axis after the other, rounding to bytes in between. */
#ifndef STK_KERNELS_PILLOW_RESIZE_PILLOW_RESIZE_H
#define STK_KERNELS_PILLOW_RESIZE_PILLOW_RESIZE_H

#include "kernels/pillow_resize/axis.h"
#include "os/simd.h"

typedef struct stk_byte_rows {
    uint8_t *data;
    int64_t stride;
    int64_t count, length;
} stk_byte_rows;

typedef struct stk_pillow_task {
    stk_pillow_axis y, x;
    stk_pixel_span rows, columns; /* the window of the result to make; not empty */
    int64_t channels;
    stk_byte_rows in, out; /* that window's source, and the window */
    bool down_first;       /* the order of the axes, which shows in the result */
} stk_pillow_task;

/* The image between the two passes, if it were at `data`. */
stk_byte_rows stk_pillow_halfway(const stk_pillow_task *task, uint8_t *data);

size_t stk_pillow_resize_scratch_size(const stk_pillow_task *task);
void stk_pillow_resize(const stk_pillow_task *task, void *scratch, stk_simd level);

typedef struct stk_pillow_loops {
    /* Makes each row of `out` from the rows of `in` that its entry in the table names. */
    void (*blend)(stk_byte_rows out, stk_byte_rows in, const stk_pillow_taps *table);
    void (*transpose)(uint8_t *out, int64_t out_stride, stk_byte_rows in);
} stk_pillow_loops;

extern const stk_pillow_loops stk_pillow_loops_portable, stk_pillow_loops_avx2,
    stk_pillow_loops_neon;

#endif
