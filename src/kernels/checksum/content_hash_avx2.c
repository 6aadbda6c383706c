#include "kernels/checksum/content_hash.h"

/* xxHash uses the instructions that it is compiled for. */
#define XXH_INLINE_ALL
#include <xxhash.h>

void stk_content_hash_avx2(const void *content, size_t size, uint64_t hash[2])
{
    const XXH128_hash_t result = XXH3_128bits(content, size);

    hash[0] = result.low64;
    hash[1] = result.high64;
}
