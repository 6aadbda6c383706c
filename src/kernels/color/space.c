#include "kernels/color/space.h"

#include "kernels/color/fixed_point.h"

#include <string.h>

static const stk_color_matrix from_rgb[] = {
    [STK_RGB] = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}},
    [STK_BGR] = {{{0, 0, 1}, {0, 1, 0}, {1, 0, 0}}},
    [STK_GRAY] = {{{0.299, 0.587, 0.114}}},
    [STK_YCBCR] = {{{0.256788, 0.504129, 0.097906, 16},
                    {-0.148223, -0.290993, 0.439216, 128},
                    {0.439216, -0.367788, -0.071427, 128}}},
};

stk_color_matrix stk_color_conversion(stk_color from, stk_color to)
{
    static const stk_color_matrix gray_to_rgb = {{{1}, {1}, {1}}};
    const stk_color_matrix to_rgb =
        from == STK_GRAY ? gray_to_rgb : stk_invert_color_matrix(&from_rgb[from]);

    return stk_chain_color_matrices(&to_rgb, &from_rgb[to]);
}

static inline int32_t fixed(double x)
{
    return (int32_t)(x * (1 << STK_COLOR_FRACTION_BITS) + (x < 0 ? -0.5 : 0.5));
}

static inline void fix_row(int32_t to[4], const double row[4])
{
    for (int i = 0; i < 3; i++)
        to[i] = fixed(row[i]);
    to[3] = fixed(row[3] + 0.5);
}

void stk_fixed_row_from_rgb(int32_t row[4], stk_color color, int channel)
{
    fix_row(row, from_rgb[color].at[channel]);
}

static inline uint8_t apply(const double row[4], const uint8_t *rgb)
{
    int32_t weights[4];

    fix_row(weights, row);
    return stk_apply_fixed_row(weights, rgb[0], rgb[1], rgb[2]);
}

void stk_convert_rgb(uint8_t *restrict to, stk_color color, const uint8_t *restrict rgb,
                     int64_t count)
{
    switch (color) {
    case STK_RGB:
    case STK_ANY_COLOR:
        memcpy(to, rgb, (size_t)count * 3);
        break;
    case STK_BGR:
        for (int64_t i = 0; i < count; i++)
            for (int c = 0; c < 3; c++)
                to[3 * i + c] = rgb[3 * i + 2 - c];
        break;
    case STK_GRAY:
        for (int64_t i = 0; i < count; i++)
            to[i] = apply(from_rgb[STK_GRAY].at[0], rgb + 3 * i);
        break;
    case STK_YCBCR:
        for (int64_t i = 0; i < count; i++)
            for (int c = 0; c < 3; c++)
                to[3 * i + c] = apply(from_rgb[STK_YCBCR].at[c], rgb + 3 * i);
        break;
    }
}

void stk_convert_deep_rgb(uint16_t *restrict to, stk_color color, const uint16_t *restrict rgb,
                          int64_t count)
{
    const int channels = color == STK_GRAY ? 1 : 3;
    const stk_color_matrix *matrix = &from_rgb[color == STK_ANY_COLOR ? STK_RGB : color];

    for (int64_t i = 0; i < count; i++, rgb += 3)
        for (int c = 0; c < channels; c++) {
            const double *row = matrix->at[c];
            const double sum = row[0] * rgb[0] + row[1] * rgb[1] + row[2] * rgb[2];
            *to++ = (uint16_t)(sum + row[3] * 256 + 0.5);
        }
}

void stk_inverted_cmyk_to_rgb(uint8_t *rgb, const uint8_t *cmyk, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const unsigned white = cmyk[4 * i + 3];
        for (int c = 0; c < 3; c++)
            rgb[3 * i + c] = (uint8_t)((cmyk[4 * i + c] * white + 127) / 255);
    }
}
