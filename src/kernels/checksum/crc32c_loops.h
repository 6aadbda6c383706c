/* CRC-32C by a processor's instructions, which the includer names ADD_BYTE and ADD_WORD. They take
 * up to three cycles but can start in each, so three lanes go side by side. */
#ifndef STK_KERNELS_CHECKSUM_CRC32C_LOOPS_H
#define STK_KERNELS_CHECKSUM_CRC32C_LOOPS_H

#include "kernels/checksum/crc32c.h"

#include <string.h>

#define LANE_BYTES ((size_t)4096)
#define LANE_POWER UINT32_C(0x35D73A62) /* x to the number of bits in a lane */

/* The remainder after a lane of zeros. */
static uint64_t skip_lane(uint64_t remainder)
{
    uint32_t product = 0, power = LANE_POWER;

    for (int bit = 31; bit >= 0; bit--, power = stk_crc32c_shift(power))
        product ^= power & -(uint32_t)(remainder >> bit & 1);
    return product;
}

static uint64_t add_word(uint64_t remainder, const uint8_t *at)
{
    uint64_t word;

    memcpy(&word, at, sizeof word);
    return ADD_WORD(remainder, word);
}

static uint32_t add_data(uint32_t remainder, const uint8_t *data, size_t bytes)
{
    uint64_t first = remainder;

    for (; bytes >= 3 * LANE_BYTES; data += 3 * LANE_BYTES, bytes -= 3 * LANE_BYTES) {
        uint64_t second = 0, third = 0;
        for (size_t i = 0; i < LANE_BYTES; i += 8) {
            first = add_word(first, data + i);
            second = add_word(second, data + LANE_BYTES + i);
            third = add_word(third, data + 2 * LANE_BYTES + i);
        }
        first = skip_lane(skip_lane(first) ^ second) ^ third;
    }
    for (; bytes >= 8; data += 8, bytes -= 8)
        first = add_word(first, data);
    for (size_t i = 0; i < bytes; i++)
        first = ADD_BYTE((uint32_t)first, data[i]);
    return (uint32_t)first;
}

#endif
