#include "kernels/color/map_cuda.h"
#include "kernels/common/elements_cuda.h"

#include <string.h>

STK_DEVICE float mix(const float row[4], const float pixel[3], int channels)
{
    const float first = pixel[0] * row[0] + row[3];
    return channels == 1 ? first : first + (pixel[1] * row[1] + pixel[2] * row[2]);
}

/* By way of the mantissa of 2^23: a GPU adds many times faster than it converts. */
STK_DEVICE float byte_of(const stk_four_words *bytes, int index)
{
    const uint32_t word = bytes[index / 16].words[index / 4 % 4];
    const uint32_t bits = 0x4B000000 | (word >> index % 4 * 8 & 0xFF);
    float biased = 0;

    memcpy(&biased, &bits, sizeof bits);
    return biased - 0x1p23F;
}

/* The numbers of channels are constants, so that all arrays end up in registers. */
STK_DEVICE void map_group(const stk_color_job *job, int64_t first, int in_channels,
                          int out_channels)
{
    const stk_four_words *from = STK_READ(stk_four_words, job->from + first * in_channels);
    stk_four_words *to = STK_WRITE(stk_four_words, job->to + first * out_channels);
    stk_four_words in[3], out[3] = {{{0}}, {{0}}, {{0}}};

    STK_UNROLL
    for (int i = 0; i < in_channels; i++)
        in[i] = from[i];
    STK_UNROLL
    for (int i = 0; i < STK_COLOR_GROUP; i++) {
        float pixel[3] = {0};

        STK_UNROLL
        for (int c = 0; c < in_channels; c++)
            pixel[c] = byte_of(in, i * in_channels + c);
        STK_UNROLL
        for (int c = 0; c < out_channels; c++) {
            const uint32_t byte = stk_round_to_byte(mix(job->map.matrix[c], pixel, in_channels));
            const int at = i * out_channels + c;
            out[at / 16].words[at / 4 % 4] |= byte << at % 4 * 8;
        }
    }
    STK_UNROLL
    for (int i = 0; i < out_channels; i++)
        to[i] = out[i];
}

STK_DEVICE void map_loose(const stk_color_job *job, int64_t first)
{
    const stk_color_map *map = &job->map;
    const char *from = STK_READ(char, job->from);
    char *to = STK_WRITE(char, job->to);

    for (int64_t i = first; i < job->loose && i < first + STK_LOOSE_PER_BLOCK;
         i += STK_COLOR_THREADS) {
        const int64_t at = i < job->head ? i : i + job->groups * STK_COLOR_GROUP;
        float pixel[3] = {0};

        STK_UNROLL
        for (int c = 0; c < 3; c++)
            if (c < map->in_channels)
                pixel[c] = stk_load_float(from, map->in_type, at * map->in_channels + c);
        for (int c = 0; c < map->out_channels; c++)
            stk_store_float(to, map->out_type, at * map->out_channels + c,
                            mix(map->matrix[c], pixel, map->in_channels));
    }
}

STK_KERNEL(map_colors, stk_color_job, STK_COLOR_THREADS)
{
    const int64_t group = block * STK_COLOR_THREADS + thread;
    const int64_t first = job->head + group * STK_COLOR_GROUP;
    const int in_channels = job->map.in_channels, out_channels = job->map.out_channels;

    if (block >= job->group_blocks)
        map_loose(job, (block - job->group_blocks) * STK_LOOSE_PER_BLOCK + thread);
    else if (group >= job->groups)
        return;
    else if (in_channels == 3 && out_channels == 3)
        map_group(job, first, 3, 3);
    else if (in_channels == 3)
        map_group(job, first, 3, 1);
    else if (out_channels == 3)
        map_group(job, first, 1, 3);
    else
        map_group(job, first, 1, 1);
}
