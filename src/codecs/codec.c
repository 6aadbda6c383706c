/* How the formats word their failures and warnings. */
#include "codecs/codec.h"

#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

#define CUT_SHORT " file is cut short: "

void stk_warn_of_damage(stk_decoding *window, const char *detail)
{
    if (!window->warning[0])
        snprintf(window->warning, sizeof window->warning,
                 "the %s file is damaged, and some pixels may be wrong (%s)",
                 window->image->codec->name, detail);
}

stk_status stk_fail_damaged(const stk_encoded_image *image, const char *format, ...)
{
    char detail[256];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    return stk_fail(STK_ERROR_DATA, "the %s file cannot be decoded: %s", image->codec->name,
                    detail);
}

stk_status stk_fail_decoder_memory(const stk_encoded_image *image)
{
    return stk_fail(STK_ERROR_MEMORY, "out of memory in the %s decoder", image->codec->name);
}

stk_status stk_fail_cut_short(const stk_encoded_image *image)
{
    stk_fail(STK_ERROR_DATA, "the %s" CUT_SHORT "it ends after %zu bytes", image->codec->name,
             image->size);
    return stk_flag_error(STK_ERROR_DATA, STK_TRUNCATED);
}

stk_status stk_end_early(stk_decoding *window)
{
    const stk_encoded_image *image = window->image;

    if (!window->allow_truncated)
        return stk_error_suffix(stk_fail_cut_short(image),
                                "; allow_truncated=True gives the pixels that it has");
    snprintf(window->warning, sizeof window->warning,
             "the %s" CUT_SHORT "it ends after %zu bytes, and the missing pixels are blank",
             image->codec->name, image->size);
    return STK_OK;
}
