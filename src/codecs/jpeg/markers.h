/* The numbers of the JPEG format. */
#ifndef STK_CODECS_JPEG_MARKERS_H
#define STK_CODECS_JPEG_MARKERS_H

#include <stdint.h>

enum { STK_JPEG_MAX_EXTENT = 65500 }; /* libjpeg's limit on a height or width */

/* The second bytes of the markers. */
enum {
    STK_JPEG_TEM = 0x01,
    STK_JPEG_SOF0 = 0xc0,
    STK_JPEG_SOF1 = 0xc1,
    STK_JPEG_DHT = 0xc4,
    STK_JPEG_JPG = 0xc8,
    STK_JPEG_DAC = 0xcc,
    STK_JPEG_SOF15 = 0xcf,
    STK_JPEG_RST0 = 0xd0,
    STK_JPEG_SOI = 0xd8,
    STK_JPEG_EOI = 0xd9,
    STK_JPEG_SOS = 0xda,
    STK_JPEG_DQT = 0xdb,
    STK_JPEG_DRI = 0xdd,
    STK_JPEG_APP0 = 0xe0,
    STK_JPEG_APP1 = 0xe1,
    STK_JPEG_APP14 = 0xee,
    STK_JPEG_APP15 = 0xef,
    STK_JPEG_COM = 0xfe,
};

static inline int stk_jpeg_u16(const uint8_t *at)
{
    return at[0] << 8 | at[1];
}

#endif
