/* The kernels of torch.h, for a compiler to vectorise once for each instruction set. */
#ifndef STK_KERNELS_COLOR_TORCH_LOOPS_H
#define STK_KERNELS_COLOR_TORCH_LOOPS_H

#include "base/arith.h"
#include "kernels/color/torch.h"

#include <math.h>

/* Pixels go a block at a time, with a plane for each channel. */
enum { BLOCK = 256 };

typedef struct {
    float red[BLOCK], green[BLOCK], blue[BLOCK];
} planes;

STK_SPECIALIZED float add_product(float sum, float a, float b, bool is_fused)
{
    return is_fused ? fmaf(a, b, sum) : sum + a * b;
}

STK_SPECIALIZED uint8_t to_byte(float value)
{
    const float raised = STK_MAX(value, 0.0f);

    return (uint8_t)(int32_t)STK_MIN(raised, 255.0f);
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

STK_SPECIALIZED void saturate_as(uint8_t *restrict to, const uint8_t *restrict from, int64_t pixels,
                                 stk_torch_blend blend, bool is_v2)
{
    for (int64_t i = 0; i < 3 * pixels; i += 3) {
        const float red = from[i], green = from[i + 1], blue = from[i + 2];
        const float grey = (float)grey_of(red, green, blue, is_v2);

        to[i] = to_byte(mix(red, grey, blend, is_v2));
        to[i + 1] = to_byte(mix(green, grey, blend, is_v2));
        to[i + 2] = to_byte(mix(blue, grey, blend, is_v2));
    }
}

static void saturate(uint8_t *to, const uint8_t *from, int64_t pixels, stk_torch_blend blend)
{
    if (blend.is_v2)
        saturate_as(to, from, pixels, blend, true);
    else
        saturate_as(to, from, pixels, blend, false);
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
    const float divisor = span == 0 ? 1 : span;
    const float sixths = start + (high - ahead) / divisor - (high - behind) / divisor;
    const float turns = (is_v2 ? sixths * (1.0f / 6) : sixths / 6) + 1;

    return turns >= 1 ? turns - 1 : turns;
}

/* A channel is high for two sixths of a turn, falls for one, is low for two, and rises for one. */
STK_SPECIALIZED float level_in(int32_t sector, float high, float falling, float low, float rising)
{
    const float level = sector == 1 ? falling : sector == 4 ? rising : high;

    return sector >> 1 == 1 ? low : level;
}

STK_SPECIALIZED void turn_block(planes *restrict p, int count, float turns, bool is_v2)
{
    for (int i = 0; i < count; i++) {
        const float red = is_v2 ? p->red[i] * (1.0f / 255) : p->red[i] / 255;
        const float green = is_v2 ? p->green[i] * (1.0f / 255) : p->green[i] / 255;
        const float blue = is_v2 ? p->blue[i] * (1.0f / 255) : p->blue[i] / 255;
        const float upper = STK_MAX(red, green), lower = STK_MIN(red, green);
        const float high = STK_MAX(upper, blue), span = high - STK_MIN(lower, blue);
        const float saturation = span / (span == 0 ? 1 : high);
        const float shifted = hue_of(red, green, blue, high, span, is_v2) + turns;
        const float sixths = 6 * (shifted + (shifted < 0 ? 1.0f : shifted >= 1 ? -1.0f : 0.0f));
        const int32_t whole = (int32_t)sixths, sector = whole == 6 ? 0 : whole;
        const float part = sixths - (float)whole, drop = saturation * part;
        const float falling = (1 - drop) * high, low = (1 - saturation) * high;
        const float rising = (is_v2 ? drop + (1 - saturation) : 1 - saturation * (1 - part)) * high;

        p->red[i] = level_in(sector, high, falling, low, rising);
        p->green[i] = level_in(sector + (sector < 2 ? 4 : -2), high, falling, low, rising);
        p->blue[i] = level_in(sector + (sector < 4 ? 2 : -4), high, falling, low, rising);
    }
}

static void shift_hue(uint8_t *restrict to, const uint8_t *restrict from, int64_t pixels,
                      float turns, bool is_v2)
{
    const float white = 255.999f;
    planes p;

    for (; pixels > 0; pixels -= BLOCK, from += 3 * BLOCK, to += 3 * BLOCK) {
        const int count = (int)STK_MIN(pixels, BLOCK);

        for (int64_t i = 0; i < count; i++) {
            p.red[i] = from[3 * i];
            p.green[i] = from[3 * i + 1];
            p.blue[i] = from[3 * i + 2];
        }
        if (is_v2)
            turn_block(&p, count, turns, true);
        else
            turn_block(&p, count, turns, false);
        for (int64_t i = 0; i < count; i++) {
            to[3 * i] = (uint8_t)(int32_t)(p.red[i] * white);
            to[3 * i + 1] = (uint8_t)(int32_t)(p.green[i] * white);
            to[3 * i + 2] = (uint8_t)(int32_t)(p.blue[i] * white);
        }
    }
}

static int64_t sum_greys(const uint8_t *rgb, int64_t pixels, bool is_v2)
{
    int64_t sum = 0;

    for (int64_t i = 0; is_v2 && i < pixels; i++)
        sum += grey_of(rgb[3 * i], rgb[3 * i + 1], rgb[3 * i + 2], true);
    for (int64_t i = 0; !is_v2 && i < pixels; i++)
        sum += grey_of(rgb[3 * i], rgb[3 * i + 1], rgb[3 * i + 2], false);
    return sum;
}

/* clang-format off */
#define STK_TORCH_COLOR_KERNELS {scale_levels, saturate, sharpen, shift_hue, sum_greys}
/* clang-format on */

#endif
