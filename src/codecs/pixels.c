/* Pixels as a file has them, to pixels as a window wants them. */
#include "base/arith.h"
#include "codecs/codec.h"
#include "kernels/color/space.h"

enum { CHUNK = 256 }; /* pixels at a time, so that they fit on the stack */
enum { ALPHA = 3 };

/* Red, green, blue or ALPHA, in 16 bits. */
static uint16_t sample_at(const uint8_t *pixel, int channel, stk_pixel_format format)
{
    if (format.palette)
        return (uint16_t)(format.palette[*pixel][channel] * 257);
    if (channel == ALPHA && format.channels % 2 == 1)
        return UINT16_MAX;

    const int i = channel == ALPHA ? format.channels - 1 : format.channels < 3 ? 0 : channel;
    if (!format.is_deep)
        return (uint16_t)(pixel[i] * 257);
    return (uint16_t)(pixel[2 * i + !format.is_big_endian] << 8 |
                      pixel[2 * i + format.is_big_endian]);
}

static size_t size_of_pixel(stk_pixel_format format)
{
    return (size_t)format.channels << format.is_deep;
}

static void store_sample(uint8_t *to, int64_t i, uint16_t value, bool is_deep)
{
    if (is_deep)
        memcpy(to + 2 * i, &value, sizeof value);
    else
        to[i] = (uint8_t)(value >> 8);
}

/* For a window with alpha, or for a deep one that is grey, RGB, BGR or YCbCr. */
static void convert_any(uint8_t *to, stk_color color, int channels, bool is_deep,
                        const uint8_t *from, stk_pixel_format format, int64_t count)
{
    const bool has_alpha = channels % 2 == 0;
    const int colors = channels - has_alpha;
    uint16_t rgb[CHUNK * 3], converted[CHUNK * 3];

    for (int64_t i = 0; i < count; i++)
        for (int c = 0; c < 3; c++)
            rgb[3 * i + c] = sample_at(from + (size_t)i * size_of_pixel(format), c, format);
    stk_convert_deep_rgb(converted, colors == 1 ? STK_GRAY : color, rgb, count);
    for (int64_t i = 0; i < count; i++, from += size_of_pixel(format)) {
        for (int c = 0; c < colors; c++)
            store_sample(to, i * channels + c, converted[i * colors + c], is_deep);
        if (has_alpha)
            store_sample(to, i * channels + colors, sample_at(from, ALPHA, format), is_deep);
    }
}

/* Keeps the high 8 bits, and drops alpha. */
static void gather_rgb(uint8_t *rgb, const uint8_t *from, stk_pixel_format format, int64_t count)
{
    const size_t step = size_of_pixel(format);
    const size_t channel_step = format.channels < 3 ? 0 : (size_t)1 << format.is_deep;

    from += format.is_deep && !format.is_big_endian;
    if (format.palette)
        for (int64_t i = 0; i < count; i++)
            memcpy(rgb + 3 * i, format.palette[from[i]], 3);
    else
        for (int64_t i = 0; i < count; i++, from += step)
            for (size_t c = 0; c < 3; c++)
                *rgb++ = from[c * channel_step];
}

/* For a window of 8 bits without alpha. */
static void convert_plain(uint8_t *to, stk_color color, const uint8_t *from,
                          stk_pixel_format format, int64_t count)
{
    const bool is_rgb = format.channels == 3 && !format.is_deep;
    uint8_t rgb[CHUNK * 3];

    if (!is_rgb)
        gather_rgb(rgb, from, format, count);
    stk_convert_rgb(to, color, is_rgb ? from : rgb, count);
}

static bool is_as_wanted(const stk_decoding *window, int channels, stk_pixel_format format)
{
    const bool is_native = format.is_big_endian == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);

    if (format.palette)
        return window->gives_indices;
    return format.channels == channels && window->color != STK_BGR && window->color != STK_YCBCR &&
           format.is_deep == window->is_deep && (!format.is_deep || is_native);
}

void stk_put_pixels(const stk_decoding *window, int64_t y, int64_t x, int64_t count,
                    const void *pixels, stk_pixel_format format)
{
    const int64_t start = STK_MAX(x, window->left);
    const int64_t end = STK_MIN(x + count, window->left + window->width);
    if (y < window->top || y >= window->top + window->height || start >= end)
        return;

    const int channels = stk_color_channels(window->color, window->image->channels);
    const size_t from_size = size_of_pixel(format), to_size = stk_pixel_size(window);
    const uint8_t *from = (const uint8_t *)pixels + (size_t)(start - x) * from_size;
    uint8_t *to =
        stk_window_row(window, y - window->top) + (size_t)(start - window->left) * to_size;
    if (is_as_wanted(window, channels, format)) {
        memcpy(to, from, (size_t)(end - start) * to_size);
        return;
    }

    for (int64_t left = end - start; left > 0; left -= CHUNK) {
        const int64_t n = STK_MIN(left, CHUNK);
        if (window->is_deep || channels % 2 == 0)
            convert_any(to, window->color, channels, window->is_deep, from, format, n);
        else
            convert_plain(to, channels == 1 ? STK_GRAY : window->color, from, format, n);
        to += (size_t)n * to_size;
        from += (size_t)n * from_size;
    }
}
