/* CRC-32C, Castagnoli's checksum. */
#ifndef STK_KERNELS_CHECKSUM_CRC32C_H
#define STK_KERNELS_CHECKSUM_CRC32C_H

#include "os/simd.h"

#include <stddef.h>

#define STK_CRC32C_POLYNOMIAL UINT32_C(0x82F63B78) /* the lowest power is the highest bit */

/* A remainder times x. */
static inline uint32_t stk_crc32c_shift(uint32_t remainder)
{
    return remainder >> 1 ^ (-(remainder & 1) & STK_CRC32C_POLYNOMIAL);
}

uint32_t stk_crc32c_with(stk_simd level, const uint8_t *data, size_t bytes);

static inline uint32_t stk_crc32c(const uint8_t *data, size_t bytes)
{
    return stk_crc32c_with(stk_simd_level(), data, bytes);
}

/* Carries a remainder through the data. */
uint32_t stk_crc32c_sse42(uint32_t remainder, const uint8_t *data, size_t bytes);
uint32_t stk_crc32c_armv8(uint32_t remainder, const uint8_t *data, size_t bytes);

#endif
