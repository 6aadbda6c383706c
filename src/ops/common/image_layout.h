/* The layout of images, volumes and sequences that come without one. */
#ifndef STK_OPS_COMMON_IMAGE_LAYOUT_H
#define STK_OPS_COMMON_IMAGE_LAYOUT_H

#include <stoker/op.h>

/* The tensor's layout, or else the usual one for its rank: "HW", "HWC", "DHWC", "FDHWC", or "" for
 * any other rank. It is STK_UNKNOWN_LAYOUT where `infer` cannot tell. */
const char *stk_image_layout(const stk_tensor *tensor);

/* Copies `in` to `image` with that layout. Fails if it is known to lack an H or a W. */
stk_status stk_as_image(const stk_tensor *in, stk_tensor *image);
/* The same, but four unnamed axes are FHWC, as they are to DALI's flips and warps. */
stk_status stk_as_image_or_sequence(const stk_tensor *in, stk_tensor *image);

/* By stk_image_layout(). Without an axis C, they give -1 and 1. */
int stk_channel_axis(const stk_tensor *tensor);
int64_t stk_channel_count(const stk_tensor *tensor);

static inline bool stk_is_sequence(const stk_tensor *tensor)
{
    return tensor->layout[0] == 'F';
}

#endif
