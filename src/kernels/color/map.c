#include "kernels/color/map.h"

#include "base/arith.h"
#include "kernels/convert/convert.h"

enum { BLOCK = 256 };

void stk_map_intensities_with(stk_simd level, const stk_intensity_map *map, void *to,
                              const void *from, int64_t count)
{
    const int64_t in_size = (int64_t)stk_type_size(map->in_type);
    const int64_t out_size = (int64_t)stk_type_size(map->out_type);
    const float scale = map->scale, shift = map->shift;
    int64_t done = 0;

    if (map->in_type == STK_UINT8 && map->out_type == STK_UINT8)
        done = STK_BY_SIMD(level, stk_map_intensities_avx2(map, to, from, count),
                           stk_map_intensities_neon(map, to, from, count), 0);
    for (; done < count; done += BLOCK) {
        const int64_t length = STK_MIN(count - done, BLOCK);
        float values[BLOCK];

        stk_convert(values, STK_FLOAT32, (const char *)from + done * in_size, map->in_type, length);
        for (int64_t i = 0; i < length; i++)
            values[i] = values[i] * scale + shift;
        stk_convert((char *)to + done * out_size, map->out_type, values, STK_FLOAT32, length);
    }
}

static void mix(const stk_color_map *map, float *restrict to, const float *restrict from,
                int64_t pixels)
{
    const int step = map->out_channels;

    for (int channel = 0; channel < step; channel++) {
        const float *row = map->matrix[channel];

        if (map->in_channels == 1)
            for (int64_t i = 0; i < pixels; i++)
                to[i * step + channel] = from[i] * row[0] + row[3];
        else
            for (int64_t i = 0; i < pixels; i++)
                to[i * step + channel] = (from[3 * i] * row[0] + row[3]) +
                                         (from[3 * i + 1] * row[1] + from[3 * i + 2] * row[2]);
    }
}

void stk_map_colors_with(stk_simd level, const stk_color_map *map, void *to, const void *from,
                         int64_t pixels)
{
    const int64_t in_size = (int64_t)stk_type_size(map->in_type) * map->in_channels;
    const int64_t out_size = (int64_t)stk_type_size(map->out_type) * map->out_channels;
    int64_t done = 0;

    if (map->in_type == STK_UINT8 && map->out_type == STK_UINT8)
        done = STK_BY_SIMD(level, stk_map_colors_avx2(map, to, from, pixels),
                           stk_map_colors_neon(map, to, from, pixels), 0);
    for (; done < pixels; done += BLOCK) {
        const int64_t length = STK_MIN(pixels - done, BLOCK);
        float in[3 * BLOCK], out[3 * BLOCK];

        stk_convert(in, STK_FLOAT32, (const char *)from + done * in_size, map->in_type,
                    length * map->in_channels);
        mix(map, out, in, length);
        stk_convert((char *)to + done * out_size, map->out_type, out, STK_FLOAT32,
                    length * map->out_channels);
    }
}
