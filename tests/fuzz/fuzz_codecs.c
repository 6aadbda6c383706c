/* Every codec: a window has the same pixels as that part of the whole image, whatever its memory
 * held before. The input is a file, and also seeds the other choices. */
#include "codecs/codec.h"
#include "codecs/index/store.h"
#include "decoding.h"

enum { MAX_PIXELS = 1 << 16 };

/* True if it met with no damage. */
static bool decode_over(stk_decoding *d, int old_content)
{
    d->row_stride = d->width * (int64_t)stk_pixel_size(d);
    const size_t bytes = (size_t)(d->height * d->row_stride);
    d->pixels = memset(take(d->context, bytes), old_content, bytes);
    return stk_decode_image(d) == STK_OK && !d->warning[0];
}

static void check_window(stk_random *random, const stk_encoded_image *image)
{
    scratches s = {0};
    stk_decoding whole = {.image = image,
                          .height = image->height,
                          .width = image->width,
                          .color = (stk_color)below(random, STK_ANY_COLOR + 1),
                          .is_deep = image->is_deep && below(random, 2),
                          .gives_indices = image->has_palette && below(random, 2),
                          .allow_truncated = below(random, 2),
                          .scratch = take,
                          .context = &s};
    if (whole.gives_indices)
        whole.color = STK_GRAY;

    stk_decoding part = whole;
    part.top = below(random, image->height);
    part.left = below(random, image->width);
    part.height = 1 + below(random, image->height - part.top);
    part.width = 1 + below(random, image->width - part.left);

    const bool is_sound = decode_over(&whole, 0x00);
    if (decode_over(&part, 0xff) && is_sound)
        for (int64_t y = 0; y < part.height; y++)
            REQUIRE(memcmp(stk_window_row(&part, y),
                           stk_window_row(&whole, part.top + y) +
                               (size_t)part.left * stk_pixel_size(&whole),
                           (size_t)part.row_stride) == 0);
    give_back(&s);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    /* A small TIFF image may have huge tiles. */
    setenv("STOKER_MAX_SAMPLE_BYTES", "16000000", false);

    stk_random random = {.key = stk_index_key_of(bytes, size).low};
    stk_encoded_image image;
    if (stk_read_image_header(&image, bytes, size) != STK_OK)
        return 0;
    REQUIRE(image.height > 0 && image.width > 0 && image.channels >= 1 && image.channels <= 4);
    if (image.codec->read_orientation) {
        const int orientation = image.codec->read_orientation(&image);
        REQUIRE(orientation >= 1 && orientation <= 8);
    }
    if (image.height * image.width <= MAX_PIXELS)
        check_window(&random, &image);
    return 0;
}
