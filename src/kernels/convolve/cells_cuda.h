/* The arithmetic that filters by tiles and by elements share. */
#ifndef STK_KERNELS_CONVOLVE_CELLS_CUDA_H
#define STK_KERNELS_CONVOLVE_CELLS_CUDA_H

#include "base/arith.h"
#include "kernels/common/elements_cuda.h"
#include "kernels/convolve/border.h"
#include "kernels/convolve/convolve_cuda.h"
#include "kernels/convolve/loops.h"

enum { Z = STK_ALONG_Z, Y = STK_ALONG_Y, X = STK_ALONG_X };

/* Adding to minus zero changes no number, not even another zero. */
STK_DEVICE stk_filter_cell empty_sum(bool fixed)
{
    stk_filter_cell sum;

    if (fixed)
        sum.fixed = 0;
    else
        sum.real = -0.0F;
    return sum;
}

STK_DEVICE stk_filter_cell load_cell(const void *data, stk_type type, int64_t index, bool fixed)
{
    stk_filter_cell cell;

    if (fixed)
        cell.fixed = ((const uint8_t *)data)[index] << STK_LINE_BITS;
    else
        cell.real = stk_load_float(data, type, index);
    return cell;
}

STK_DEVICE void store_cell(void *data, stk_type type, int64_t index, stk_filter_cell sum,
                           bool fixed)
{
    if (fixed) {
        const int rounded = (sum.fixed + (1 << (STK_LINE_BITS - 1))) >> STK_LINE_BITS;
        ((uint8_t *)data)[index] = (uint8_t)STK_CLAMP(rounded, 0, UINT8_MAX);
    } else if (type == STK_UINT8) {
        ((uint8_t *)data)[index] = stk_round_to_byte(sum.real);
    } else {
        stk_store_float(data, type, index, sum.real);
    }
}

/* Fixed point takes each cell together with its mirror image, so it has half of the products. */
STK_DEVICE int count_products(int size, bool fixed)
{
    return fixed ? size / 2 + 1 : size;
}

STK_DEVICE int32_t fixed_product(stk_filter_cell weight, stk_filter_cell a, stk_filter_cell b)
{
    return ((a.fixed + b.fixed) * weight.fixed + (1 << 14)) >> 15;
}

#endif
