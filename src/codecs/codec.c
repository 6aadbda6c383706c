#include "codecs/codec.h"

#include "base/error.h"
#include "kernels/color_space.h"

#include <stdio.h>

void stk_store_row(const stk_decoding *decoding, int64_t y, const uint8_t *pixels, bool is_rgb)
{
    const int channels = stk_color_channels(decoding->color, decoding->image->channels);
    uint8_t *row = stk_window_row(decoding, y);

    if (is_rgb)
        stk_convert_rgb(row, decoding->color, pixels, decoding->width);
    else
        memcpy(row, pixels, (size_t)(decoding->width * channels));
}

void stk_warn_of_damage(stk_decoding *decoding, const char *detail)
{
    if (!decoding->warning[0])
        snprintf(decoding->warning, sizeof decoding->warning,
                 "the %s file is damaged, and some pixels may be wrong (%s)",
                 decoding->image->codec->name, detail);
}

stk_status stk_fail_damaged(const stk_encoded_image *image, const char *detail)
{
    return stk_fail(STK_ERROR_DATA, "the %s file cannot be decoded: %s", image->codec->name,
                    detail);
}

stk_status stk_fail_cut_short(const stk_encoded_image *image)
{
    return stk_fail(STK_ERROR_DATA, "the %s file is cut short: it ends after %zu bytes",
                    image->codec->name, image->size);
}

bool stk_failed_as_cut_short(void)
{
    return strstr(stk_last_error(), " file is cut short: ") != NULL;
}

stk_status stk_end_early(stk_decoding *decoding)
{
    const stk_encoded_image *image = decoding->image;

    if (!decoding->allow_truncated)
        return stk_error_suffix(stk_fail_cut_short(image),
                                "; allow_truncated=True gives the pixels that it has");
    snprintf(decoding->warning, sizeof decoding->warning,
             "the %s file is cut short: it ends after %zu bytes, and the missing pixels are blank",
             image->codec->name, image->size);
    return STK_OK;
}
