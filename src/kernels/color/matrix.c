#include "kernels/color/matrix.h"

stk_color_matrix stk_chain_color_matrices(const stk_color_matrix *first,
                                          const stk_color_matrix *second)
{
    stk_color_matrix both = {0};

    for (int row = 0; row < 3; row++) {
        both.at[row][3] = second->at[row][3];
        for (int k = 0; k < 3; k++)
            for (int column = 0; column < 4; column++)
                both.at[row][column] += second->at[row][k] * first->at[k][column];
    }
    return both;
}

static double cofactor(const stk_color_matrix *matrix, int row, int column)
{
    const double *a = matrix->at[(row + 1) % 3], *b = matrix->at[(row + 2) % 3];
    return a[(column + 1) % 3] * b[(column + 2) % 3] - a[(column + 2) % 3] * b[(column + 1) % 3];
}

stk_color_matrix stk_invert_color_matrix(const stk_color_matrix *matrix)
{
    stk_color_matrix inverse = {0};
    double determinant = 0;

    for (int column = 0; column < 3; column++)
        determinant += matrix->at[0][column] * cofactor(matrix, 0, column);
    for (int row = 0; row < 3; row++) {
        for (int k = 0; k < 3; k++) {
            inverse.at[row][k] = cofactor(matrix, k, row) / determinant;
            inverse.at[row][3] -= inverse.at[row][k] * matrix->at[k][3];
        }
    }
    return inverse;
}

void stk_set_color_matrix(stk_color_map *map, const stk_color_matrix *matrix)
{
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            map->matrix[row][column] = (float)matrix->at[row][column];
}
