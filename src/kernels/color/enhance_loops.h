/* The kernels of enhance.h, for a compiler to vectorise once for each instruction set. */
#ifndef STK_KERNELS_COLOR_ENHANCE_LOOPS_H
#define STK_KERNELS_COLOR_ENHANCE_LOOPS_H

#include "base/arith.h"
#include "kernels/color/enhance.h"
#include "kernels/color/rgb_block.h"

#include <string.h>

static inline float mix(float baseline, float own, float factor)
{
    return baseline + factor * (own - baseline);
}

static inline uint8_t blend(float baseline, float own, float factor)
{
    return to_byte(mix(baseline, own, factor));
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
    float_block p;

    for (; pixels > 0; pixels -= BLOCK, rgb += 3 * BLOCK) {
        const int count = (int)STK_MIN(pixels, BLOCK);

        load_floats(&p, rgb, count);
        for (int i = 0; i < count; i++) {
            const float grey = (float)grey_of(p.red[i], p.green[i], p.blue[i]);

            p.red[i] = mix(grey, p.red[i], factor);
            p.green[i] = mix(grey, p.green[i], factor);
            p.blue[i] = mix(grey, p.blue[i], factor);
        }
        store_floats(rgb, &p, count);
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

/* Hue goes through loops that each fit the registers. */
typedef struct {
    uint8_t hue[BLOCK], saturation[BLOCK], value[BLOCK];
} hsv_block;

static inline uint8_t pick(bool condition, uint8_t yes, uint8_t no)
{
    return (uint8_t)(no ^ ((yes ^ no) & -(int)condition));
}

/* The hue lies to one side of yellow (1), cyan (3) or magenta (-1 or 5), in sixths of a turn, by as
 * much as the middle channel falls short of the highest. Where it is a whole number of 255ths,
 * Pillow's may be one less: these steps make the same rounding errors, for every colour. */
static inline uint8_t hue_of(int8_t corner, int16_t shortfall, uint8_t span)
{
    const float sixths = (float)corner + (float)shortfall / (float)STK_MAX(span, 1);
    const float turns = sixths / 6 + (float)(corner < 0);

    return (uint8_t)(int32_t)(turns * 255);
}

static inline void to_hsv(hsv_block *restrict hsv, const rgb_block *restrict rgb, int count)
{
    for (int i = 0; i < count; i++) {
        const uint8_t red = rgb->red[i], green = rgb->green[i], blue = rgb->blue[i];
        const uint8_t upper = STK_MAX(red, green), lower = STK_MIN(red, green);
        const uint8_t high = STK_MAX(upper, blue), low = STK_MIN(lower, blue), span = high - low;
        const uint8_t fall = (uint8_t)(2 * high + low - red - green - blue);
        const bool is_red = red == high, is_green = green == high;
        const bool is_past = pick(is_red, green < blue, pick(is_green, red >= blue, green >= red));
        const uint8_t before = pick(is_red, (uint8_t)-1, pick(is_green, 1, 3));
        const int8_t corner = (int8_t)(before + pick(is_past, 0, 2));

        hsv->hue[i] = hue_of(corner, (int16_t)(is_past ? fall : -fall), span);
        hsv->saturation[i] = (uint8_t)(int32_t)((float)span * 255 / (float)STK_MAX(high, 1));
        hsv->value[i] = high;
    }
}

/* level * parts / 255^2, rounded: as two divisions by 255, so that every step has 16 bits. */
static inline uint8_t share_of(uint8_t level, uint16_t parts)
{
    const uint16_t whole = parts / 255, rest = (uint16_t)(parts - 255 * whole);
    const uint16_t carried = (uint16_t)(level * rest + 127) / 255;

    return (uint8_t)((uint16_t)(level * whole + carried + 127) / 255);
}

static inline void to_rgb(rgb_block *restrict rgb, const hsv_block *restrict hsv, int count,
                          uint8_t shift)
{
    for (int i = 0; i < count; i++) {
        const uint8_t saturation = hsv->saturation[i], high = hsv->value[i];
        const uint16_t sixths = (uint16_t)(6 * (uint8_t)(hsv->hue[i] + shift));
        const uint8_t sector = (uint8_t)(sixths / 255), part = (uint8_t)(sixths + sector);
        const uint8_t fall = pick(sector & 1, part, (uint8_t)~part);
        const uint8_t middle = share_of(high, (uint16_t)(255 * 255 - saturation * fall));
        const uint8_t low = (uint8_t)((uint16_t)(high * (255 - saturation) + 255 / 2) / 255);
        const uint8_t leading = pick(sector & 1, middle, high);
        const uint8_t trailing = pick(sector & 1, high, middle), third = sector >> 1;

        rgb->red[i] = pick(third == 1, low, pick(third == 2, trailing, leading));
        rgb->green[i] = pick(third == 1, leading, pick(third == 2, low, trailing));
        rgb->blue[i] = pick(third == 1, trailing, pick(third == 2, leading, low));
    }
}

static void shift_hue(uint8_t *interleaved, int64_t pixels, uint8_t shift)
{
    for (int64_t start = 0; start < pixels; start += BLOCK) {
        const int count = (int)STK_MIN(pixels - start, BLOCK);
        uint8_t *bytes = interleaved + 3 * start;
        rgb_block rgb;
        hsv_block hsv;

        split_rgb(&rgb, bytes, count);
        to_hsv(&hsv, &rgb, count);
        to_rgb(&rgb, &hsv, count, shift);
        join_rgb(bytes, &rgb, count);
    }
}

static int64_t sum_greys(const uint8_t *from, int64_t pixels, int64_t channels)
{
    int64_t total = 0;
    float_block p;

    for (; pixels > 0; pixels -= BLOCK, from += channels * BLOCK) {
        const int count = (int)STK_MIN(pixels, BLOCK);
        int32_t sum = 0;

        if (channels == 1) {
            for (int i = 0; i < count; i++)
                sum += from[i];
        } else {
            load_floats(&p, from, count);
            for (int i = 0; i < count; i++)
                sum += grey_of(p.red[i], p.green[i], p.blue[i]);
        }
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

/* clang-format off */
#define STK_ENHANCE_KERNELS {scale_levels, saturate, sharpen, shift_hue, sum_greys, find_range}
/* clang-format on */

#endif
