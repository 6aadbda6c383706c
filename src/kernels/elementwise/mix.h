/* Weighted means of two arrays. */
#ifndef STK_KERNELS_ELEMENTWISE_MIX_H
#define STK_KERNELS_ELEMENTWISE_MIX_H

#include <stoker/types.h>

/* to = weight * a + (1 - weight) * b in single precision, for a weight from 0 to 1. The type is
 * uint8, which is rounded, float16 or float32. The arrays are dense, and `to` overlaps neither. */
void stk_mix(void *to, const void *a, const void *b, stk_type type, int64_t count, double weight);

#endif
