/* What a format implements, and what the formats share. */
#ifndef STK_CODECS_CODEC_H
#define STK_CODECS_CODEC_H

#include "codecs/image.h"

#include <string.h>

typedef struct stk_codec {
    const char *name;
    bool (*probe)(const uint8_t *bytes, size_t size);
    /* Fills in the height, width and channels, all positive. */
    stk_status (*read_header)(stk_encoded_image *image);
    /* The colour is STK_ANY_COLOR only for an image with alpha. */
    stk_status (*decode)(stk_decoding *decoding, stk_color color);
} stk_codec;

extern const stk_codec stk_codec_jpeg, stk_codec_png;

/* Whether the string literal `magic` lies at offset `at` of the bytes. */
#define STK_HAS_MAGIC(bytes, size, at, magic)                                                      \
    ((size) >= (at) + sizeof(magic) - 1 && memcmp((bytes) + (at), magic, sizeof(magic) - 1) == 0)

static inline uint8_t *stk_window_row(const stk_decoding *decoding, int64_t y)
{
    return decoding->pixels + y * decoding->row_stride;
}

static inline void *stk_window_scratch(const stk_decoding *decoding, size_t bytes)
{
    return decoding->scratch(decoding->context, bytes);
}

/* Fills row `y` of the window from pixels that are in the colour asked for, or else in RGB. */
void stk_store_row(const stk_decoding *decoding, int64_t y, const uint8_t *pixels, bool is_rgb);

/* Both say what went wrong in a library's own words. Only the first warning is kept. */
void stk_warn_of_damage(stk_decoding *decoding, const char *detail);
stk_status stk_fail_damaged(const stk_encoded_image *image, const char *detail);

stk_status stk_fail_cut_short(const stk_encoded_image *image);

#endif
