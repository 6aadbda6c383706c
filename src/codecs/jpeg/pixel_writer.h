/* Turns blocks of coefficients into a window's pixels, one row of MCUs at a time. */
#ifndef STK_CODECS_JPEG_PIXEL_WRITER_H
#define STK_CODECS_JPEG_PIXEL_WRITER_H

#include "codecs/jpeg/frame.h"

typedef struct stk_jpeg_pixel_writer stk_jpeg_pixel_writer;

/* Lives in the window's scratch memory; NULL if there is none. `color` is not STK_ANY_COLOR. */
stk_jpeg_pixel_writer *stk_jpeg_pixel_writer_create(const stk_jpeg_frame *frame,
                                                    const stk_decoding *window, stk_color color);

/* Takes the rows of stk_jpeg_area_of() from the top; the last one completes the window. `blocks`
 * is aligned to 64 bytes, has the row's MCUs in the file's order, and is left all zero. A block is
 * 64 quantised coefficients, placed by stk_dct_places. */
void stk_jpeg_write_pixels(stk_jpeg_pixel_writer *writer, int16_t *blocks);

#endif
