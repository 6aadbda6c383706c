/* The parts of the JPEG codec. */
#ifndef STK_CODECS_JPEG_H
#define STK_CODECS_JPEG_H

#include "codecs/codec.h"

/* Whether the end marker lies in what follows the first scan's header. Starting there leaves out
 * the thumbnails, which have end markers of their own. */
bool stk_jpeg_has_end_marker(const uint8_t *scan, size_t size);

stk_status stk_libjpeg_decode(stk_decoding *decoding, stk_color color);

#endif
