/* Takes the stuffed bytes and markers out of a scan, so that decoding need not look for them. */
#ifndef STK_CODECS_JPEG_UNSTUFF_H
#define STK_CODECS_JPEG_UNSTUFF_H

#include "codecs/jpeg/frame.h"

typedef struct stk_jpeg_bits {
    uint8_t *data; /* followed by STK_HUFFMAN_PADDING zeros */
    size_t size;
    size_t *restarts; /* where each restart marker was */
} stk_jpeg_bits;

/* In the window's scratch memory. False unless the scan has just the restart markers that the
 * header promises, in their order, and then the end marker. */
bool stk_jpeg_unstuff(stk_jpeg_bits *bits, const stk_jpeg_frame *frame, const stk_decoding *window);

#endif
