/* From the uint8 or uint16 samples that codecs give to any other type of number. */
#ifndef STK_OPS_DECODERS_RESCALE_H
#define STK_OPS_DECODERS_RESCALE_H

#include <stoker/types.h>

/* Whether the type has every unsigned value of that many bits, which are 8 or 16. */
bool stk_holds_samples(stk_type type, int bits);

/* White becomes the greatest value of an integer type, or 1. The samples are of whole pixels. */
void stk_rescale_samples(void *to, stk_type to_type, const void *from, stk_type from_type,
                         int64_t count, stk_color color);

#endif
