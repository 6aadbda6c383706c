/* What the operators with Pillow's colour arithmetic take: grey or RGB bytes, HWC or FHWC. */
#ifndef STK_OPS_COLOR_PICTURE_H
#define STK_OPS_COLOR_PICTURE_H

#include "ops/color/pointwise.h"

#define STK_PICTURE_DOC " Takes uint8 images or clips with 1 or 3 channels, last."

/* Describes output 0 as input 0, and refuses all other inputs. */
stk_status stk_describe_picture(stk_workspace *ws);

/* The same, for an operator that takes no clips. */
stk_status stk_describe_still_picture(stk_workspace *ws);

static inline int64_t stk_picture_channels(const stk_tensor *picture)
{
    return picture->shape[picture->ndim - 1];
}

#endif
