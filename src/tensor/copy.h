/* The parts of stk_tensor_copy(). */
#ifndef STK_TENSOR_COPY_H
#define STK_TENSOR_COPY_H

#include "os/simd.h"

#include <stoker/types.h>

void stk_tensor_copy_with(stk_simd level, const stk_tensor *to, const stk_tensor *from);

/* Ways to copy a row of pixels that have vector code. All but the first are for three channels. */
typedef enum stk_row_form {
    STK_ROW_REVERSE,
    STK_ROW_MIRROR,
    STK_ROW_SPLIT, /* into planes */
    STK_ROW_SPLIT_MIRRORED,
    STK_ROW_INTERLEAVE, /* from planes */
} stk_row_form;

/* Both pointers are to the first pixel in the order of `to`, which is dense along the row. */
typedef void stk_row_copier(char *to, const char *from, int64_t pixels, int64_t plane_stride);

/* For rows of that many pixels, with `size` bytes per channel. NULL if there is none. */
stk_row_copier *stk_vector_row_copier(stk_row_form form, int64_t size, int64_t pixels);

#endif
