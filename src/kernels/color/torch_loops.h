/* The kernels of torch.h, for a compiler to vectorise once for each instruction set. */
#ifndef STK_KERNELS_COLOR_TORCH_LOOPS_H
#define STK_KERNELS_COLOR_TORCH_LOOPS_H

#include "base/arith.h"
#include "kernels/color/rgb_block.h"
#include "kernels/color/torch.h"

#include <float.h>
#include <math.h>

STK_SPECIALIZED float add_product(float sum, float a, float b, bool is_fused)
{
    return is_fused ? fmaf(a, b, sum) : sum + a * b;
}

STK_SPECIALIZED float mix(float own, float baseline, stk_torch_blend blend, bool is_v2)
{
    return add_product(own * blend.own, baseline, blend.baseline, is_v2);
}

STK_SPECIALIZED int32_t grey_of(float red, float green, float blue, bool is_v2)
{
    return (int32_t)add_product(add_product(red * 0.2989f, green, 0.587f, is_v2), blue, 0.114f,
                                is_v2);
}

static void scale_levels(stk_byte_table *table, float pivot, stk_torch_blend blend)
{
    for (int level = 0; level <= UINT8_MAX; level++)
        table->at[level] = to_byte(mix((float)level, pivot, blend, blend.is_v2));
}

STK_SPECIALIZED void saturate_block(float_block *p, int count, stk_torch_blend blend, bool is_v2)
{
    for (int i = 0; i < count; i++) {
        const float grey = (float)grey_of(p->red[i], p->green[i], p->blue[i], is_v2);

        p->red[i] = mix(p->red[i], grey, blend, is_v2);
        p->green[i] = mix(p->green[i], grey, blend, is_v2);
        p->blue[i] = mix(p->blue[i], grey, blend, is_v2);
    }
}

static void saturate(uint8_t *to, const uint8_t *from, int64_t pixels, stk_torch_blend blend)
{
    float_block p;

    for (; pixels > 0; pixels -= BLOCK, from += 3 * BLOCK, to += 3 * BLOCK) {
        const int count = (int)STK_MIN(pixels, BLOCK);

        load_floats(&p, from, count);
        if (blend.is_v2)
            saturate_block(&p, count, blend, true);
        else
            saturate_block(&p, count, blend, false);
        store_floats(to, &p, count);
    }
}

static void sharpen(uint8_t *restrict to, const uint8_t *restrict from, int64_t count,
                    int64_t row_bytes, int64_t channels, stk_torch_blend blend)
{
    for (int64_t i = 0; i < count; i++) {
        uint16_t sum = (uint16_t)(4 * from[i] + 13 / 2);

        for (int64_t row = -1; row <= 1; row++) {
            const uint8_t *middle = from + i + row * row_bytes;
            sum = (uint16_t)(sum + middle[-channels] + middle[0] + middle[channels]);
        }
        const float own = from[i], blurred = (uint16_t)(sum / 13);
        to[i] = to_byte(blend.is_v2 ? fmaf(blurred - own, blend.baseline, own)
                                    : mix(own, blurred, blend, false));
    }
}

STK_SPECIALIZED float hue_of(float red, float green, float blue, float high, float span, bool is_v2)
{
    const bool is_red = high == red, is_green = high == green;
    const float ahead = is_red ? blue : is_green ? red : green;
    const float behind = is_red ? green : is_green ? blue : red;
    const float start = is_red ? 0.0f : is_green ? 2.0f : 4.0f;
    const float divisor = STK_MAX(span, FLT_MIN);
    const float sixths = start + (high - ahead) / divisor - (high - behind) / divisor;
    const float turns = (is_v2 ? sixths * (1.0f / 6) : sixths / 6) + 1;

    return turns - floorf(turns);
}

/* A channel is high for two sixths of a turn, falls for one, is low for two, and rises for one. */
STK_SPECIALIZED float level_in(float sector, float high, float falling, float low, float rising)
{
    const float outer = sector == 1 ? falling : high, inner = sector == 4 ? rising : outer;

    return fabsf(sector - 2.5f) < 1 ? low : inner;
}

/* In place: red becomes the hue, green the saturation, and blue the value. */
STK_SPECIALIZED void to_hsv(float_block *p, int count, bool is_v2)
{
    for (int i = 0; i < count; i++) {
        const float red = is_v2 ? p->red[i] * (1.0f / 255) : p->red[i] / 255;
        const float green = is_v2 ? p->green[i] * (1.0f / 255) : p->green[i] / 255;
        const float blue = is_v2 ? p->blue[i] * (1.0f / 255) : p->blue[i] / 255;
        const float upper = STK_MAX(red, green), lower = STK_MIN(red, green);
        const float high = STK_MAX(upper, blue), span = high - STK_MIN(lower, blue);

        p->red[i] = hue_of(red, green, blue, high, span, is_v2);
        p->green[i] = span / STK_MAX(high, FLT_MIN);
        p->blue[i] = high;
    }
}

STK_SPECIALIZED void to_rgb(float_block *p, int count, float turns, bool is_v2)
{
    const float white = 255.999f;

    for (int i = 0; i < count; i++) {
        const float shifted = p->red[i] + turns, saturation = p->green[i], high = p->blue[i];
        const float sixths = 6 * (shifted - floorf(shifted)), whole = floorf(sixths);
        const float part = sixths - whole, drop = saturation * part, sector = whole < 6 ? whole : 0;
        const float falling = (1 - drop) * high, low = (1 - saturation) * high;
        const float rising = (is_v2 ? drop + (1 - saturation) : 1 - saturation * (1 - part)) * high;
        const float green = sector + (sector < 2 ? 4.0f : -2.0f);
        const float blue = sector + (sector < 4 ? 2.0f : -4.0f);

        p->red[i] = level_in(sector, high, falling, low, rising) * white;
        p->green[i] = level_in(green, high, falling, low, rising) * white;
        p->blue[i] = level_in(blue, high, falling, low, rising) * white;
    }
}

static void shift_hue(uint8_t *to, const uint8_t *from, int64_t pixels, float turns, bool is_v2)
{
    float_block p;

    for (; pixels > 0; pixels -= BLOCK, from += 3 * BLOCK, to += 3 * BLOCK) {
        const int count = (int)STK_MIN(pixels, BLOCK);

        load_floats(&p, from, count);
        if (is_v2) {
            to_hsv(&p, count, true);
            to_rgb(&p, count, turns, true);
        } else {
            to_hsv(&p, count, false);
            to_rgb(&p, count, turns, false);
        }
        store_floats(to, &p, count);
    }
}

static int64_t sum_greys(const uint8_t *rgb, int64_t pixels, bool is_v2)
{
    int64_t total = 0;
    float_block p;

    for (; pixels > 0; pixels -= BLOCK, rgb += 3 * BLOCK) {
        const int count = (int)STK_MIN(pixels, BLOCK);
        int32_t sum = 0;

        load_floats(&p, rgb, count);
        for (int i = 0; is_v2 && i < count; i++)
            sum += grey_of(p.red[i], p.green[i], p.blue[i], true);
        for (int i = 0; !is_v2 && i < count; i++)
            sum += grey_of(p.red[i], p.green[i], p.blue[i], false);
        total += sum;
    }
    return total;
}

/* clang-format off */
#define STK_TORCH_COLOR_KERNELS {scale_levels, saturate, sharpen, shift_hue, sum_greys}
/* clang-format on */

#endif
