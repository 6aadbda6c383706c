#include "kernels/checksum/ogg_crc.h"

#include <pthread.h>

enum { SLICES = 8, POLYNOMIAL = 0x04C11DB7 };

/* The remainder of a byte that is followed by so many zero bytes. Constant once it is filled. */
static uint32_t remainders[SLICES][256];

static void fill_remainders(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t remainder = byte << 24;
        for (int bit = 0; bit < 8 * SLICES; bit++) {
            remainder = remainder << 1 ^ (remainder >> 31) * POLYNOMIAL;
            remainders[bit / 8][byte] = remainder;
        }
    }
}

static uint32_t carry(uint32_t remainder, const uint8_t *data, size_t bytes)
{
    for (; bytes >= SLICES; data += SLICES, bytes -= SLICES) {
        const uint64_t before = __builtin_bswap32(remainder);
        remainder = 0;
        for (int i = 0; i < SLICES; i++)
            remainder ^= remainders[SLICES - 1 - i][data[i] ^ (uint8_t)(before >> 8 * i)];
    }
    for (size_t i = 0; i < bytes; i++)
        remainder = remainder << 8 ^ remainders[0][data[i] ^ remainder >> 24];
    return remainder;
}

uint32_t stk_ogg_crc(const uint8_t *page, size_t bytes)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static const uint8_t zeros[4];
    const size_t rest = STK_OGG_CRC_OFFSET + sizeof zeros;

    pthread_once(&once, fill_remainders);
    const uint32_t head = carry(carry(0, page, STK_OGG_CRC_OFFSET), zeros, sizeof zeros);
    return carry(head, page + rest, bytes - rest);
}
