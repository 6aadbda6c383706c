/* RGB pixels to a baseline JPEG file with 4:2:0 chroma and libjpeg's standard tables. */
#ifndef STK_CODECS_JPEG_ENCODER_H
#define STK_CODECS_JPEG_ENCODER_H

#include "codecs/jpeg/markers.h"

#include <stoker/types.h>

typedef struct stk_jpeg_encoding {
    const uint8_t *pixels; /* dense */
    int64_t height, width; /* from 1 to STK_JPEG_MAX_EXTENT */
    int quality;           /* from 1 to 100 */
    uint8_t *file;         /* of stk_jpeg_room() bytes */
    size_t size;           /* on return: how many of them were used */
} stk_jpeg_encoding;

size_t stk_jpeg_room(int64_t height, int64_t width);
stk_status stk_encode_jpeg(stk_jpeg_encoding *encoding);

#endif
