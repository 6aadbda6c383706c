#include "codecs/image.h"

#include "base/arith.h"
#include "base/error.h"
#include "base/limit.h"
#include "codecs/codec.h"
#include "codecs/sniff.h"

#include <errno.h>
#include <inttypes.h>
#include <stoker/stoker.h>

static const stk_codec *const codecs[] = {
    &stk_codec_jpeg, &stk_codec_png,
#ifdef STK_HAS_WEBP
    &stk_codec_webp,
#endif
#ifdef STK_HAS_TIFF
    &stk_codec_tiff,
#endif
#ifdef STK_HAS_GIF
    &stk_codec_gif,
#endif
    &stk_codec_bmp,  &stk_codec_pnm,
};

const char *stk_image_format_at(int index)
{
    return index >= 0 && (size_t)index < STK_COUNT(codecs) ? codecs[index]->name : NULL;
}

static stk_status fail_unknown(const uint8_t *bytes, size_t size)
{
    stk_status status = stk_fail(STK_ERROR_DATA, "expected an image (");
    for (size_t i = 0; i < STK_COUNT(codecs); i++) {
        const char *joint = i == 0 ? "" : i + 1 < STK_COUNT(codecs) ? ", " : " or ";
        status = stk_error_suffix(status, "%s%s", joint, codecs[i]->name);
    }
    const stk_sniffed found = stk_sniff(bytes, size);
    return stk_error_suffix(status, "), but found %s%s", found.text,
                            found.is_image ? ", which this build cannot decode" : "");
}

/* Short of memory, the codecs' libraries blame the file, or go on without a part of it, so only
 * `errno` tells. But malloc() may set that and still find memory: hence the second attempt. */
static stk_status detect_out_of_memory(stk_status (*step)(void *), void *subject,
                                       const stk_codec *codec)
{
    for (int attempt = 0; attempt < 2; attempt++) {
        errno = 0;
        const stk_status status = step(subject);
        if (errno != ENOMEM || status == STK_ERROR_MEMORY)
            return status;
    }
    return stk_fail(STK_ERROR_MEMORY, "out of memory in the %s decoder", codec->name);
}

static stk_status read_header(void *subject)
{
    stk_encoded_image *image = subject;

    *image = (stk_encoded_image){.codec = image->codec, .bytes = image->bytes, .size = image->size};
    return image->codec->read_header(image);
}

stk_status stk_read_image_header(stk_encoded_image *image, const void *bytes, size_t size)
{
    for (size_t i = 0; i < STK_COUNT(codecs); i++) {
        if (codecs[i]->probe(bytes, size)) {
            *image = (stk_encoded_image){.codec = codecs[i], .bytes = bytes, .size = size};
            return detect_out_of_memory(read_header, image, codecs[i]);
        }
    }
    return fail_unknown(bytes, size);
}

stk_status stk_check_image_size(const stk_encoded_image *image)
{
    return stk_error_prefix(stk_check_limit(STK_LIMIT_PIXELS, image->height * image->width),
                            "the %s header claims %" PRId64 "x%" PRId64 ": ", image->codec->name,
                            image->width, image->height);
}

static stk_status decode(void *subject)
{
    stk_decoding *window = subject;

    window->warning[0] = '\0';
    for (int64_t y = 0; window->allow_truncated && y < window->height; y++)
        memset(stk_window_row(window, y), 0, (size_t)window->width * stk_pixel_size(window));
    return window->image->codec->decode(window);
}

stk_status stk_decode_image(stk_decoding *window)
{
    window->warning[0] = '\0';
    STK_TRY(stk_check_image_size(window->image));
    return detect_out_of_memory(decode, window, window->image->codec);
}
