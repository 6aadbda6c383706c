/* Numbers as image files pack them. */
#ifndef STK_CODECS_PACKED_H
#define STK_CODECS_PACKED_H

#include <stdbool.h>
#include <stdint.h>

/* Number `index` in a row of numbers of 1 to 16 bits, each with its highest bit first. */
static inline uint32_t stk_packed_sample(const uint8_t *row, int64_t index, int bits)
{
    const int64_t start = index * bits, end = start + bits;
    uint32_t value = 0;
    for (int64_t i = start / 8; i < (end + 7) / 8; i++)
        value = value << 8 | row[i];
    return value >> (-end & 7) & ((1u << bits) - 1);
}

/* For rows of uint8_t, or of uint16_t if they are deep. */
static inline uint32_t stk_get_sample(const void *row, int64_t index, bool is_deep)
{
    return is_deep ? ((const uint16_t *)row)[index] : ((const uint8_t *)row)[index];
}

static inline void stk_set_sample(void *row, int64_t index, bool is_deep, uint32_t value)
{
    if (is_deep)
        ((uint16_t *)row)[index] = (uint16_t)value;
    else
        ((uint8_t *)row)[index] = (uint8_t)value;
}

static inline uint32_t stk_white_level(bool is_deep)
{
    return is_deep ? UINT16_MAX : UINT8_MAX;
}

#endif
