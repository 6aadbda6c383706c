/* The kernels of enhance.h, written for a compiler to vectorise, and compiled once for each level.
 */
#ifndef STK_KERNELS_ENHANCE_LOOPS_H
#define STK_KERNELS_ENHANCE_LOOPS_H

#include "base/arith.h"
#include "kernels/enhance.h"

#include <string.h>

static inline uint8_t blend(float dull, float own, float factor)
{
    const float mixed = dull + factor * (own - dull);
    const float raised = STK_MAX(mixed, 0.0f);

    return (uint8_t)(int32_t)STK_MIN(raised, 255.0f);
}

/* Every term is a multiple of 2^-16 below 256, so single precision is exact. */
static inline int32_t grey_of(float red, float green, float blue)
{
    const float unit = 1.0f / STK_LUMA_ONE;

    return (int32_t)(red * (STK_LUMA_RED * unit) + green * (STK_LUMA_GREEN * unit) +
                     (blue * (STK_LUMA_BLUE * unit) + 0.5f));
}

static void scale_levels(stk_byte_table *table, uint8_t pivot, float factor)
{
    for (int level = 0; level <= UINT8_MAX; level++)
        table->at[level] = blend(pivot, (float)level, factor);
}

static void saturate(uint8_t *rgb, int64_t pixels, float factor)
{
    for (int64_t i = 0; i < pixels; i++, rgb += 3) {
        const float red = rgb[0], green = rgb[1], blue = rgb[2];
        const float grey = (float)grey_of(red, green, blue);

        rgb[0] = blend(grey, red, factor);
        rgb[1] = blend(grey, green, factor);
        rgb[2] = blend(grey, blue, factor);
    }
}

static void sharpen(uint8_t *restrict to, const uint8_t *restrict from, int64_t count,
                    int64_t row_bytes, int64_t channels, float factor)
{
    const uint8_t *above = from - row_bytes, *below = from + row_bytes;

    for (int64_t i = 0; i < count; i++) {
        const int64_t left = i - channels, right = i + channels;
        const uint16_t sum =
            (uint16_t)(above[left] + above[i] + above[right] + from[left] + 5 * from[i] +
                       from[right] + below[left] + below[i] + below[right] + 13 / 2);

        to[i] = blend((uint16_t)(sum / 13), from[i], factor);
    }
}

/* In 255ths of a turn, rounded down. Where that is a whole number, Pillow's may be one less, as
 * the rounding errors fall: so each step here has the precision that gives the same errors. */
static inline int32_t hue_of(float red, float green, float blue, float high, float low)
{
    const float middle = red + green + blue - high - low;
    const float fall = (high - middle) / STK_MAX(high - low, 1.0f);
    const float near_red = green >= blue ? 1 - fall : fall - 1;
    const float near_green = red >= blue ? 1 + fall : 3 - fall;
    const float near_blue = green >= red ? 3 + fall : 5 - fall;
    const float sixths = red == high ? near_red : green == high ? near_green : near_blue;
    const float turns = (float)(sixths * (1.0 / 6) + (sixths < 0 ? 1.0f : 0.0f));

    return (int32_t)(turns * 255.0);
}

static void shift_hue(uint8_t *rgb, int64_t pixels, uint8_t shift)
{
    for (int64_t i = 0; i < pixels; i++, rgb += 3) {
        const uint8_t upper = STK_MAX(rgb[0], rgb[1]), lower = STK_MIN(rgb[0], rgb[1]);
        const uint8_t high = STK_MAX(upper, rgb[2]), low = STK_MIN(lower, rgb[2]);
        const uint8_t hue = (uint8_t)(hue_of(rgb[0], rgb[1], rgb[2], high, low) + shift);
        const uint8_t saturation = (uint8_t)(int32_t)((float)(high - low) * 255 / STK_MAX(high, 1));

        const uint16_t sixths = (uint16_t)(6 * hue);
        const uint8_t sector = (uint8_t)(sixths / 255), part = (uint8_t)(sixths + sector);
        const uint8_t fall = sector & 1 ? part : (uint8_t)~part;
        const uint32_t kept = (uint16_t)(255 * 255 - saturation * fall);
        const uint8_t middle = (uint8_t)((high * kept + 255 * 255 / 2) / (255 * 255));
        const uint8_t least = (uint8_t)((uint16_t)(high * (255 - saturation) + 255 / 2) / 255);

        rgb[0] = sector == 1 || sector == 4 ? middle : sector == 2 || sector == 3 ? least : high;
        rgb[1] = sector == 1 || sector == 2 ? high : sector == 4 || sector == 5 ? least : middle;
        rgb[2] = sector == 2 || sector == 5 ? middle : sector == 3 || sector == 4 ? high : least;
    }
}

static int64_t sum_greys(const uint8_t *from, int64_t pixels, int64_t channels)
{
    enum { MOST_AT_ONCE = INT32_MAX / UINT8_MAX };
    int64_t total = 0;

    for (int64_t start = 0; start < pixels; start += MOST_AT_ONCE) {
        const int64_t end = STK_MIN(start + MOST_AT_ONCE, pixels);
        int32_t sum = 0;

        if (channels == 1)
            for (int64_t i = start; i < end; i++)
                sum += from[i];
        else
            for (int64_t i = start; i < end; i++)
                sum += grey_of(from[3 * i], from[3 * i + 1], from[3 * i + 2]);
        total += sum;
    }
    return total;
}

static void find_range(uint8_t *low, uint8_t *high, const uint8_t *from, int64_t pixels,
                       int64_t channels)
{
    enum { LANES = 96 }; /* whole vectors and whole pixels, so that a lane sees one channel */
    uint8_t lows[LANES], highs[LANES] = {0};

    memset(lows, UINT8_MAX, sizeof lows);
    for (int64_t left = pixels * channels; left > 0; left -= LANES) {
        const uint8_t *bytes = from + (pixels * channels - left);

        for (int64_t i = 0; i < STK_MIN(left, LANES); i++) {
            lows[i] = STK_MIN(lows[i], bytes[i]);
            highs[i] = STK_MAX(highs[i], bytes[i]);
        }
    }
    for (int64_t i = LANES - 1; i >= channels; i--) {
        lows[i - channels] = STK_MIN(lows[i - channels], lows[i]);
        highs[i - channels] = STK_MAX(highs[i - channels], highs[i]);
    }
    memcpy(low, lows, (size_t)channels);
    memcpy(high, highs, (size_t)channels);
}

#define STK_ENHANCE_KERNELS                                                                        \
    {                                                                                              \
        scale_levels, saturate, sharpen, shift_hue, sum_greys, find_range                          \
    }

#endif
