/* Numbers in files that keep the lowest byte first. */
#ifndef STK_BASE_LITTLE_ENDIAN_H
#define STK_BASE_LITTLE_ENDIAN_H

#include <stdint.h>

static inline uint64_t stk_little_endian(const uint8_t *at, int bytes)
{
    uint64_t value = 0;

    while (bytes-- > 0)
        value = value << 8 | at[bytes];
    return value;
}

#endif
