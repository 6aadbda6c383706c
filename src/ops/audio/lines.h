/* What the operators that transform a tensor's lines along one axis share. */
#ifndef STK_OPS_AUDIO_LINES_H
#define STK_OPS_AUDIO_LINES_H

#include "kernels/spectral/spectral.h"

#include <stoker/gpu.h>

stk_status stk_check_float_input(const stk_tensor *in);

/* From an argument that may count from the end. It is STK_UNKNOWN while the rank is. */
stk_status stk_find_transformed_axis(const stk_tensor *in, int64_t given, int *axis);

/* Output 0 becomes like the input, with this extent on the axis. As in DALI, it has no layout. */
void stk_describe_transformed(stk_workspace *ws, int axis, int64_t extent);

/* A transform with its tables. They follow from the lines' length, which only a sample may tell, so
 * each thread keeps those of the last length. */
typedef struct stk_tables {
    stk_line_transform transform;
    stk_fft fft;
    stk_band_matrix matrix;
    void *memory;
    size_t bytes;
    stk_address uploaded; /* on the GPU, the copy of `memory` for the sample in hand */
} stk_tables;

stk_status stk_open_tables(stk_workspace *ws, void **thread_state);
void stk_close_tables(void *thread_state);

#define STK_TABLE_CALLBACKS .open_thread = stk_open_tables, .close_thread = stk_close_tables

/* Adds steps to the transform. It is called to measure their tables, and again to fill them. */
typedef void stk_table_maker(stk_tables *tables, const void *args, stk_scratch_layout *layout);

stk_status stk_find_transform(stk_workspace *ws, stk_table_maker *make, int64_t length,
                              stk_line_transform *transform);

stk_status stk_transform_scratch(stk_workspace *ws, const stk_line_transform *transform,
                                 void **scratch);

/* Makes output 0 from the first `length` elements of each of input 0's lines, on either device. */
stk_status stk_transform_axis(stk_workspace *ws, stk_table_maker *make, int axis, int64_t length);

#endif
