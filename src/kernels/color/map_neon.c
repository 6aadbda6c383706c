#include "kernels/color/map.h"

#include "kernels/common/vectors_neon.h"

enum { VECTOR = 16, LANES = 4 };

STK_SPECIALIZED float32x4_t weigh(uint8x16_t bytes, int quarter, float weight)
{
    const int first = ~UINT8_MAX | quarter * LANES;

    return vmulq_n_f32(pick_floats(bytes, (int32x4_t){first, first + 1, first + 2, first + 3}),
                       weight);
}

/* One channel of 16 pixels. */
STK_SPECIALIZED uint8x16_t mix(const float row[4], uint8x16x3_t planes, int channels)
{
    float32x4_t y[VECTOR / LANES];

    for (int i = 0; i < VECTOR / LANES; i++) {
        y[i] = vaddq_f32(weigh(planes.val[0], i, row[0]), vdupq_n_f32(row[3]));
        if (channels == 3)
            y[i] = vaddq_f32(
                y[i], vaddq_f32(weigh(planes.val[1], i, row[1]), weigh(planes.val[2], i, row[2])));
    }
    return vqmovun_high_s16(vqmovun_s16(round_to_words(y[0], y[1])), round_to_words(y[2], y[3]));
}

/* As a copy, the map is safe from the stores and can stay in registers. */
STK_SPECIALIZED int64_t map_colors(stk_color_map map, uint8_t *to, int out_channels,
                                   const uint8_t *from, int in_channels, int64_t pixels)
{
    int64_t done = 0;

    for (; done + VECTOR <= pixels; done += VECTOR) {
        const uint8x16x3_t in =
            in_channels == 3 ? vld3q_u8(from + 3 * done) : (uint8x16x3_t){{vld1q_u8(from + done)}};
        const uint8x16_t first = mix(map.matrix[0], in, in_channels);

        if (out_channels == 1) {
            vst1q_u8(to + done, first);
        } else {
            const uint8x16x3_t out = {
                {first, mix(map.matrix[1], in, in_channels), mix(map.matrix[2], in, in_channels)}};
            vst3q_u8(to + 3 * done, out);
        }
    }
    return done;
}

int64_t stk_map_intensities_neon(const stk_intensity_map *map, uint8_t *to, const uint8_t *from,
                                 int64_t count)
{
    const stk_color_map grey = {.matrix = {{map->scale, 0, 0, map->shift}}};

    return map_colors(grey, to, 1, from, 1, count);
}

int64_t stk_map_colors_neon(const stk_color_map *map, uint8_t *to, const uint8_t *from,
                            int64_t pixels)
{
    if (map->in_channels == 1)
        return map->out_channels == 1 ? map_colors(*map, to, 1, from, 1, pixels)
                                      : map_colors(*map, to, 3, from, 1, pixels);
    return map->out_channels == 1 ? map_colors(*map, to, 1, from, 3, pixels)
                                  : map_colors(*map, to, 3, from, 3, pixels);
}
