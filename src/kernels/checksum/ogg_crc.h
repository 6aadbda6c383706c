/* The checksum of Ogg pages: CRC-32 with the highest bit first, and no inversions. */
#ifndef STK_KERNELS_CHECKSUM_OGG_CRC_H
#define STK_KERNELS_CHECKSUM_OGG_CRC_H

#include <stddef.h>
#include <stdint.h>

enum { STK_OGG_CRC_OFFSET = 22 };

/* Of a whole page, whose own checksum counts as zeros. */
uint32_t stk_ogg_crc(const uint8_t *page, size_t bytes);

#endif
