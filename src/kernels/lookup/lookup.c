#include "kernels/lookup/lookup.h"

/* Reads four bytes before it writes any, since `to` may be `from`. */
static void map_channel(uint8_t *to, const uint8_t *from, int64_t count, int64_t step,
                        const uint8_t *table)
{
    int64_t i = 0;

    for (; i + 4 <= count; i += 4) {
        const uint8_t a = table[from[i * step]], b = table[from[(i + 1) * step]];
        const uint8_t c = table[from[(i + 2) * step]], d = table[from[(i + 3) * step]];

        to[i * step] = a;
        to[(i + 1) * step] = b;
        to[(i + 2) * step] = c;
        to[(i + 3) * step] = d;
    }
    for (; i < count; i++)
        to[i * step] = table[from[i * step]];
}

void stk_lookup_with(stk_simd level, uint8_t *to, const uint8_t *from, int64_t pixels,
                     int64_t channels, const stk_byte_table *tables)
{
    const int64_t done = STK_BY_SIMD(level, stk_lookup_avx2(to, from, pixels, channels, tables),
                                     stk_lookup_neon(to, from, pixels, channels, tables), 0);

    for (int64_t channel = 0; done < pixels && channel < channels; channel++) {
        const int64_t first = done * channels + channel;

        map_channel(to + first, from + first, pixels - done, channels, tables[channel].at);
    }
}
