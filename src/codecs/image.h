/* Encoded images to pixels. The format is told from the content, never from a name. */
#ifndef STK_CODECS_IMAGE_H
#define STK_CODECS_IMAGE_H

#include <stoker/types.h>

/* A file's bytes, which it does not own, and what its header says. */
typedef struct stk_encoded_image {
    const struct stk_codec *codec;
    const uint8_t *bytes;
    size_t size;
    int64_t height, width; /* as stored */
    int channels;          /* under STK_ANY_COLOR: grey or RGB, then alpha if there is any */
    bool is_deep;          /* samples have more than 8 bits */
    bool has_palette;
    bool is_cmyk; /* as stored; it is decoded to RGB */
} stk_encoded_image;

/* Reads no more than the header, and leaves nothing to release. */
stk_status stk_read_image_header(stk_encoded_image *image, const void *bytes, size_t size);

/* How many channels `color` has; `stored` is the answer for STK_ANY_COLOR. */
static inline int stk_color_channels(stk_color color, int stored)
{
    return color == STK_ANY_COLOR ? stored : color == STK_GRAY ? 1 : 3;
}

/* A window of an image as stored, and the place for its pixels. */
typedef struct stk_decoding {
    const stk_encoded_image *image;
    int64_t top, left, height, width; /* inside the image, and not empty */
    stk_color color;
    bool is_deep;         /* samples are uint16, not uint8; only for an image that is deep */
    bool gives_indices;   /* into the palette, as one channel; the colour is STK_GRAY */
    bool gives_labels;    /* so grey values are not stretched from a maximum in the header */
    bool allow_truncated; /* a file that is cut short gives a warning, and the pixels that it has */
    uint8_t *pixels;
    int64_t row_stride; /* in bytes */

    /* Gives working memory that the caller takes back afterwards, aligned to 64 bytes; or NULL,
     * with the message set. */
    void *(*scratch)(void *context, size_t bytes);
    void *context;

    struct stk_index_store *index; /* where JPEG files' seek points are kept, or NULL */

    char warning[256]; /* on return: empty, or the damage that did not stop the decoding */
} stk_decoding;

static inline size_t stk_pixel_size(const stk_decoding *window)
{
    return (size_t)stk_color_channels(window->color, window->image->channels) << window->is_deep;
}

/* Fails if the image has more pixels than STK_LIMIT_PIXELS allows. */
stk_status stk_check_image_size(const stk_encoded_image *image);

/* Gives the same pixels as that part of the whole image. A file that is cut short fails wherever
 * the window lies, whereas other damage may go unnoticed below the window. */
stk_status stk_decode_image(stk_decoding *window);

#endif
