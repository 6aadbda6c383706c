/* Conversion between element types. It keeps values, and never rescales a range. */
#ifndef STK_KERNELS_CONVERT_CONVERT_H
#define STK_KERNELS_CONVERT_CONVERT_H

#include <stoker/types.h>

/* To an integer: rounds halves away from zero, saturates, and takes NaN to 0. To bool: whether
 * that is not 0. The arrays are dense and do not overlap. */
void stk_convert(void *to, stk_type to_type, const void *from, stk_type from_type, int64_t count);

/* An element of a dense tensor of any type. */
double stk_number_at(const stk_tensor *numbers, int64_t index);

#endif
