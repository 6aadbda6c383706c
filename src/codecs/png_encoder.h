#ifndef STK_CODECS_PNG_ENCODER_H
#define STK_CODECS_PNG_ENCODER_H

#include <stoker/types.h>

/* From dense RGB pixels to a file, for stk_free(). */
stk_status stk_encode_png(const uint8_t *pixels, int height, int width, char **file, size_t *bytes);

#endif
