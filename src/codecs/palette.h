/* The colours that a file's indices stand for. */
#ifndef STK_CODECS_PALETTE_H
#define STK_CODECS_PALETTE_H

#include "codecs/codec.h"

enum { STK_PALETTE_SIZE = 256 };

typedef struct stk_palette {
    uint8_t colors[STK_PALETTE_SIZE][4]; /* RGBA */
} stk_palette;

/* Opaque black is what an index beyond the file's own colours gives. */
static inline void stk_clear_palette(stk_palette *palette)
{
    for (int i = 0; i < STK_PALETTE_SIZE; i++)
        memcpy(palette->colors[i], "\0\0\0\xff", 4);
}

static inline stk_pixel_format stk_indices_into(const stk_palette *palette)
{
    return (stk_pixel_format){.channels = 1, .palette = palette->colors};
}

#endif
