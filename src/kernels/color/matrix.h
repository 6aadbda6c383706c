/* The algebra of affine maps of colours. */
#ifndef STK_KERNELS_COLOR_MATRIX_H
#define STK_KERNELS_COLOR_MATRIX_H

#include "kernels/color/map.h"

/* A row for each channel of the result: three weights and an offset. */
typedef struct stk_color_matrix {
    double at[3][4];
} stk_color_matrix;

stk_color_matrix stk_chain_color_matrices(const stk_color_matrix *first,
                                          const stk_color_matrix *second);

/* The matrix is not singular. */
stk_color_matrix stk_invert_color_matrix(const stk_color_matrix *matrix);

void stk_set_color_matrix(stk_color_map *map, const stk_color_matrix *matrix);

#endif
