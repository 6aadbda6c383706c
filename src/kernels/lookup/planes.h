/* Maps interleaved bytes through a table for each channel, to a plane for each. */
#ifndef STK_KERNELS_LOOKUP_PLANES_H
#define STK_KERNELS_LOOKUP_PLANES_H

#include <stoker/types.h>

/* `in` is HWC with any strides, and `out` is CHW and dense. `tables` has 256 of the output's
 * elements for each channel. */
void stk_look_up_planes(const stk_tensor *out, const stk_tensor *in, const void *tables);

#endif
