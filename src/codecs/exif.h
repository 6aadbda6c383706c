/* The one thing that we want from EXIF data: which way is up. */
#ifndef STK_CODECS_EXIF_H
#define STK_CODECS_EXIF_H

#include <stddef.h>
#include <stdint.h>

enum { STK_EXIF_UPRIGHT = 1 };

/* The orientation, from 1 to 8, in EXIF data with or without its "Exif\0\0", or in a whole TIFF or
 * BigTIFF file. Data that has none, or makes no sense, gives STK_EXIF_UPRIGHT. */
int stk_exif_orientation(const uint8_t *bytes, size_t size);

#endif
