/* The parts of the JPEG codec. */
#ifndef STK_CODECS_JPEG_H
#define STK_CODECS_JPEG_H

#include "codecs/codec.h"

/* Whether the end marker lies in what follows the first scan's header. Starting there leaves out
 * the thumbnails, which have end markers of their own. */
bool stk_jpeg_has_end_marker(const uint8_t *scan, size_t size);

/* The size of the same bytes, less a last segment that is not all there. */
size_t stk_jpeg_trim_cut_segment(const uint8_t *scan, size_t size);

/* False, perhaps after writing some pixels, unless the file is plain and nothing in it is odd as
 * far as the window's last row. libjpeg has the last word on all others. */
bool stk_jpeg_decode_plain(const stk_decoding *window, stk_color color);

stk_status stk_libjpeg_decode(stk_decoding *window, stk_color color);

#endif
