/* What a format implements, and what the formats share. */
#ifndef STK_CODECS_CODEC_H
#define STK_CODECS_CODEC_H

#include "codecs/image.h"

#include <string.h>

typedef struct stk_codec {
    const char *name;
    bool (*probe)(const uint8_t *bytes, size_t size);
    /* Fills in the height, width and channels, all positive, and sets `is_deep` and `has_palette`
     * where they hold. */
    stk_status (*read_header)(stk_encoded_image *image);
    /* Optional. The answer of stk_exif_orientation(), or 1 if the file has no EXIF data. */
    int (*read_orientation)(const stk_encoded_image *image);
    /* Fills the window, which is in the coordinates of the stored image; stk_put_pixels() sees to
     * all that the window asks for. The window is deep only if the image is, and gives indices only
     * if the image has a palette. */
    stk_status (*decode)(stk_decoding *window);
} stk_codec;

extern const stk_codec stk_codec_jpeg, stk_codec_png, stk_codec_bmp, stk_codec_pnm;
extern const stk_codec stk_codec_webp, stk_codec_tiff, stk_codec_gif; /* not in every build */

/* Whether the string literal `magic` lies at offset `at` of the bytes. */
#define STK_HAS_MAGIC(bytes, size, at, magic)                                                      \
    ((size) >= (at) + sizeof(magic) - 1 && memcmp((bytes) + (at), magic, sizeof(magic) - 1) == 0)

static inline uint8_t *stk_window_row(const stk_decoding *window, int64_t y)
{
    return window->pixels + y * window->row_stride;
}

static inline void *stk_window_scratch(const stk_decoding *window, size_t bytes)
{
    return window->scratch(window->context, bytes);
}

/* How a codec holds pixels. Their channels need not be those of the header. */
typedef struct stk_pixel_format {
    int channels; /* 1 to 4: grey or RGB, then alpha that is not premultiplied */
    bool is_deep; /* samples span 16 bits, not 8, and need not be aligned */
    bool is_big_endian;
    /* If not NULL, there is one channel of 8 bits, which picks from these 256 RGBA colours. */
    const uint8_t (*palette)[4];
} stk_pixel_format;

/* Hands over `count` pixels that begin at row `y` and column `x` of the image. Those inside the
 * window go there, in its colour and depth; the others are ignored. */
void stk_put_pixels(const stk_decoding *window, int64_t y, int64_t x, int64_t count,
                    const void *pixels, stk_pixel_format format);

static inline void stk_put_row(const stk_decoding *window, int64_t y, const void *pixels,
                               stk_pixel_format format)
{
    stk_put_pixels(window, y, 0, window->image->width, pixels, format);
}

/* `detail` may be in a library's own words. Only the first warning is kept. */
void stk_warn_of_damage(stk_decoding *window, const char *detail);

stk_status stk_fail_damaged(const stk_encoded_image *image, const char *format, ...)
    STK_PRINTF(2, 3);
stk_status stk_fail_decoder_memory(const stk_encoded_image *image);
stk_status stk_fail_cut_short(const stk_encoded_image *image);

/* What `decode` returns if the file ends among the pixels, having handed over those that it could:
 * stk_fail_cut_short(), or STK_OK and a warning under `allow_truncated`. The rest are zero. */
stk_status stk_end_early(stk_decoding *window);

#endif
