#include <immintrin.h>

#define ADD_BYTE _mm_crc32_u8
#define ADD_WORD _mm_crc32_u64
#include "kernels/checksum/crc32c_loops.h"

uint32_t stk_crc32c_sse42(uint32_t remainder, const uint8_t *data, size_t bytes)
{
    return add_data(remainder, data, bytes);
}
