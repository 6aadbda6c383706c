/* Images that are stored mirrored or on their side, as their EXIF orientation tells. */
#ifndef STK_CODECS_UPRIGHT_H
#define STK_CODECS_UPRIGHT_H

#include "codecs/image.h"

/* The way from a stored image to the upright one: flips of the stored axes, and then perhaps their
 * exchange. All false leaves it as it is. */
typedef struct stk_orientation {
    bool flips_y, flips_x, transposes;
} stk_orientation;

stk_orientation stk_read_orientation(const stk_encoded_image *image);

static inline bool stk_is_upright(stk_orientation orientation)
{
    return !orientation.flips_y && !orientation.flips_x && !orientation.transposes;
}

static inline void stk_upright_size(const stk_encoded_image *image, stk_orientation orientation,
                                    int64_t size[2])
{
    size[orientation.transposes] = image->height;
    size[!orientation.transposes] = image->width;
}

/* Like stk_decode_image(), for a window of the upright image. */
stk_status stk_decode_upright(stk_decoding *window, stk_orientation orientation);

#endif
