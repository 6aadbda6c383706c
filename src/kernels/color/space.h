/* Conversion of 8-bit pixels between colour spaces. */
#ifndef STK_KERNELS_COLOR_SPACE_H
#define STK_KERNELS_COLOR_SPACE_H

#include "kernels/color/matrix.h"

/* Between any two spaces but STK_ANY_COLOR. Grey is the first channel. */
stk_color_matrix stk_color_conversion(stk_color from, stk_color to);

/* Converts `count` RGB pixels. Grey and YCbCr are BT.601's, the latter in the studio range. The
 * arrays do not overlap. */
void stk_convert_rgb(uint8_t *to, stk_color color, const uint8_t *rgb, int64_t count);

/* The same for 16 bits, where black is at a Y of 4096 and grey at a Cb and Cr of 32768. */
void stk_convert_deep_rgb(uint16_t *to, stk_color color, const uint16_t *rgb, int64_t count);

/* How that makes one channel, for stk_apply_fixed_row(). `color` is not STK_ANY_COLOR. */
void stk_fixed_row_from_rgb(int32_t row[4], stk_color color, int channel);

/* From CMYK as JPEG files hold it, where 255 is no ink. May work in place. */
void stk_inverted_cmyk_to_rgb(uint8_t *rgb, const uint8_t *cmyk, int64_t count);

#endif
