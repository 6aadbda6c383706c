/* One instruction looks up a quarter of a table, and leaves the bytes whose index lies outside. */
#include "kernels/lookup/lookup.h"

#include "kernels/common/vectors_neon.h"

enum { VECTOR = 16, QUARTER = 64 };

STK_SPECIALIZED uint8x16_t look_up(const stk_byte_table *table, uint8x16_t x)
{
    uint8x16_t found = vqtbl4q_u8(vld1q_u8_x4(table->at), x);

    for (int start = QUARTER; start < 4 * QUARTER; start += QUARTER)
        found = vqtbx4q_u8(found, vld1q_u8_x4(table->at + start),
                           vsubq_u8(x, vdupq_n_u8((uint8_t)start)));
    return found;
}

/* The table fits in registers, and as a copy it is safe from the stores. */
static void map_bytes(uint8_t *to, const uint8_t *from, int64_t count, stk_byte_table table)
{
    for (int64_t i = 0; i < count; i += VECTOR)
        vst1q_u8(to + i, look_up(&table, vld1q_u8(from + i)));
}

static void map_rgb(uint8_t *to, const uint8_t *from, int64_t pixels, const stk_byte_table *tables)
{
    for (int64_t i = 0; i < 3 * pixels; i += 3 * VECTOR) {
        const uint8x16x3_t in = vld3q_u8(from + i);
        const uint8x16x3_t out = {{look_up(&tables[0], in.val[0]), look_up(&tables[1], in.val[1]),
                                   look_up(&tables[2], in.val[2])}};

        vst3q_u8(to + i, out);
    }
}

int64_t stk_lookup_neon(uint8_t *to, const uint8_t *from, int64_t pixels, int64_t channels,
                        const stk_byte_table *tables)
{
    const int64_t whole = pixels - pixels % VECTOR;

    if (channels == 1)
        map_bytes(to, from, whole, *tables);
    else if (channels == 3)
        map_rgb(to, from, whole, tables);
    else
        return 0;
    return whole;
}
