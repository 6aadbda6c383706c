#include <arm_acle.h>

#define ADD_BYTE __crc32cb
#define ADD_WORD __crc32cd
#include "kernels/checksum/crc32c_loops.h"

uint32_t stk_crc32c_armv8(uint32_t remainder, const uint8_t *data, size_t bytes)
{
    return add_data(remainder, data, bytes);
}
