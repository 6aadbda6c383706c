/* Affine maps of intensities and of colours. They work in single precision, between any two types,
 * and convert as stk_convert() does. The arrays are dense and do not overlap. */
#ifndef STK_KERNELS_COLOR_MAP_H
#define STK_KERNELS_COLOR_MAP_H

#include "os/simd.h"

#include <stoker/types.h>

/* x * scale + shift for each element. */
typedef struct stk_intensity_map {
    stk_type in_type, out_type;
    float scale, shift;
} stk_intensity_map;

/* A matrix times each interleaved pixel, plus the offsets in its last column. */
typedef struct stk_color_map {
    stk_type in_type, out_type;
    int in_channels, out_channels; /* 1 or 3; a lone channel has the first column or row */
    float matrix[3][4];
} stk_color_map;

void stk_map_intensities_with(stk_simd level, const stk_intensity_map *map, void *to,
                              const void *from, int64_t count);
void stk_map_colors_with(stk_simd level, const stk_color_map *map, void *to, const void *from,
                         int64_t pixels);

static inline void stk_map_intensities(const stk_intensity_map *map, void *to, const void *from,
                                       int64_t count)
{
    stk_map_intensities_with(stk_simd_level(), map, to, from, count);
}

static inline void stk_map_colors(const stk_color_map *map, void *to, const void *from,
                                  int64_t pixels)
{
    stk_map_colors_with(stk_simd_level(), map, to, from, pixels);
}

/* From uint8 to uint8. They do as much of the start as suits them, and say how much. */
int64_t stk_map_intensities_avx2(const stk_intensity_map *map, uint8_t *to, const uint8_t *from,
                                 int64_t count);
int64_t stk_map_intensities_neon(const stk_intensity_map *map, uint8_t *to, const uint8_t *from,
                                 int64_t count);
int64_t stk_map_colors_avx2(const stk_color_map *map, uint8_t *to, const uint8_t *from,
                            int64_t pixels);
int64_t stk_map_colors_neon(const stk_color_map *map, uint8_t *to, const uint8_t *from,
                            int64_t pixels);

#endif
