#include "kernels/checksum/crc32c.h"

#include <pthread.h>

enum { SLICES = 8 };

/* The remainder of a byte that is followed by so many zero bytes. Constant once it is filled. */
static uint32_t remainders[SLICES][256];

static void fill_remainders(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t remainder = byte;
        for (int zeros = 0; zeros < SLICES; zeros++) {
            for (int bit = 0; bit < 8; bit++)
                remainder = stk_crc32c_shift(remainder);
            remainders[zeros][byte] = remainder;
        }
    }
}

static uint32_t crc32c_portable(uint32_t remainder, const uint8_t *data, size_t bytes)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, fill_remainders);
    for (; bytes >= SLICES; data += SLICES, bytes -= SLICES) {
        const uint64_t before = remainder;
        remainder = 0;
        for (int i = 0; i < SLICES; i++)
            remainder ^= remainders[SLICES - 1 - i][data[i] ^ (uint8_t)(before >> 8 * i)];
    }
    for (size_t i = 0; i < bytes; i++)
        remainder = remainder >> 8 ^ remainders[0][data[i] ^ (uint8_t)remainder];
    return remainder;
}

uint32_t stk_crc32c_with(stk_simd level, const uint8_t *data, size_t bytes)
{
    uint32_t (*const carry)(uint32_t, const uint8_t *, size_t) =
        STK_BY_SIMD(level, stk_crc32c_sse42, stk_crc32c_armv8, crc32c_portable);

    return ~carry(UINT32_MAX, data, bytes);
}
