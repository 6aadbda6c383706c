/* A colour matrix in fixed point, for 8-bit pixels on the CPU and the GPU alike. */
#ifndef STK_KERNELS_COLOR_FIXED_POINT_H
#define STK_KERNELS_COLOR_FIXED_POINT_H

#include <stoker/kernel.h>

enum { STK_COLOR_FRACTION_BITS = 16 };

/* A row is three weights, and an offset that includes the half for rounding. */
STK_DEVICE uint8_t stk_apply_fixed_row(const int32_t row[4], int red, int green, int blue)
{
    return (uint8_t)((row[0] * red + row[1] * green + row[2] * blue + row[3]) >>
                     STK_COLOR_FRACTION_BITS);
}

#endif
