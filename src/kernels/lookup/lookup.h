/* Maps bytes through tables. `to` may be `from`; otherwise they do not overlap. */
#ifndef STK_KERNELS_LOOKUP_LOOKUP_H
#define STK_KERNELS_LOOKUP_LOOKUP_H

#include "os/simd.h"

typedef struct stk_byte_table {
    uint8_t at[256];
} stk_byte_table;

void stk_lookup_with(stk_simd level, uint8_t *to, const uint8_t *from, int64_t pixels,
                     int64_t channels, const stk_byte_table *tables);

/* Interleaved pixels, with a table for each channel. */
static inline void stk_lookup_channels(uint8_t *to, const uint8_t *from, int64_t pixels,
                                       int64_t channels, const stk_byte_table *tables)
{
    stk_lookup_with(stk_simd_level(), to, from, pixels, channels, tables);
}

static inline void stk_lookup(uint8_t *to, const uint8_t *from, int64_t count,
                              const stk_byte_table *table)
{
    stk_lookup_channels(to, from, count, 1, table);
}

/* Does as many of the first pixels as suit it, and gives their number. */
int64_t stk_lookup_avx2(uint8_t *to, const uint8_t *from, int64_t pixels, int64_t channels,
                        const stk_byte_table *tables);
int64_t stk_lookup_neon(uint8_t *to, const uint8_t *from, int64_t pixels, int64_t channels,
                        const stk_byte_table *tables);

#endif
