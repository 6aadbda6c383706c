/* Our JPEG decoder against libjpeg-turbo: with no index, while making and extending one, and with
 * one that is damaged or forged. The input is a file, and also seeds the other choices. */
#include "codecs/jpeg/jpeg.h"
#include "codecs/jpeg/scan.h"
#include "decoding.h"

enum { MAX_PIXELS = 1 << 16, INDEX_BYTES = 1 << 16, WINDOWS = 3 };

static void check_window(stk_random *random, stk_decoding d, bool is_honest)
{
    d.top = below(random, d.image->height);
    d.left = below(random, d.image->width);
    d.height = 1 + below(random, d.image->height - d.top);
    d.width = 1 + below(random, d.image->width - d.left);
    d.color = (stk_color)below(random, STK_ANY_COLOR);
    d.row_stride = d.width * stk_color_channels(d.color, 0);
    const size_t bytes = (size_t)(d.height * d.row_stride);
    const uint8_t *ours = d.pixels = take(d.context, bytes);

    if (below(random, 4) == 0) /* as a mixed decoder extends the index */
        stk_jpeg_survey(&d);
    if (stk_jpeg_decode_plain(&d, d.color) && is_honest) {
        d.pixels = take(d.context, bytes);
        if (stk_libjpeg_decode(&d, d.color) == STK_OK)
            REQUIRE(memcmp(ours, d.pixels, bytes) == 0);
    }
    give_back(d.context);
}

/* Stores wrong points with a right checksum. */
static void forge(stk_random *random, const stk_decoding *d)
{
    stk_jpeg_scan *scan = stk_jpeg_open_scan(d);

    if (scan && scan->index) {
        const size_t runs = (size_t)scan->frame.mcu_rows * (size_t)scan->runs_per_row;
        const int64_t longest = (int64_t)(scan->size * (size_t)(8 + below(random, 10)) / runs) + 1;
        for (size_t i = 0; i < runs; i++)
            scan->words[i] = (uint64_t)below(random, longest << 36);
        stk_index_put(scan->index, scan->key, scan->words, runs - below(random, 2) * runs / 2,
                      runs);
    }
    give_back(d->context);
}

static void check_index(stk_random *random, stk_decoding d, bool is_honest)
{
    uint8_t *block = calloc(INDEX_BYTES, 1);

    REQUIRE(stk_index_open_block(&d.index, block, INDEX_BYTES) == STK_OK);
    REQUIRE(stk_index_describe(d.index).budget == INDEX_BYTES);
    if (!is_honest)
        forge(random, &d);
    for (int i = 0; i < WINDOWS; i++)
        check_window(random, d, is_honest);
    const int64_t end = stk_index_describe(d.index).bytes; /* The entry lies last. */
    block[end - 1 - below(random, 256)] ^= 1 << below(random, 8);
    check_window(random, d, is_honest);
    stk_index_close(d.index);
    free(block);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    /* What follows the end marker is ignored, but earns a small file its points. */
    const size_t padded_size = size + (size % 4 ? 40000 : 0);
    uint8_t *padded = memcpy(calloc(padded_size + !padded_size, 1), bytes, size);
    stk_random random = {.key = stk_index_key_of(bytes, size).low};
    stk_encoded_image image;
    scratches s = {0};
    const stk_decoding d = {.image = &image, .scratch = take, .context = &s};

    if (stk_read_image_header(&image, padded, padded_size) == STK_OK &&
        image.codec == &stk_codec_jpeg && image.height * image.width <= MAX_PIXELS) {
        check_window(&random, d, true);
        check_index(&random, d, below(&random, 3) > 0);
    }
    free(padded);
    return 0;
}
