/* Audio samples of any type as floats, and back. */
#ifndef STK_KERNELS_SINC_SAMPLES_H
#define STK_KERNELS_SINC_SAMPLES_H

#include <stoker/types.h>

/* An integer type's greatest value stands for 1. An unsigned type's 0 stands for -1. */
typedef enum stk_sample_range {
    STK_AROUND_ZERO, /* the floats go from -1 to 1 */
    STK_ABOVE_ZERO,  /* and here from 0 to 1 */
} stk_sample_range;

/* Float32, and integers of up to 32 bits. The functions below take no others. */
bool stk_is_sample_type(stk_type type);
stk_sample_range stk_range_of_samples(stk_type type); /* above zero if it is unsigned */

/* Reads every `stride`th element. */
void stk_load_samples(float *to, stk_sample_range range, const void *from, stk_type type,
                      int64_t stride, int64_t count);

/* Rounds and saturates as stk_convert() does. It overwrites `from`. */
void stk_store_samples(void *to, stk_type type, float *from, stk_sample_range range, int64_t count);

#endif
