#include "kernels/checksum/content_hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static void hash_portably(const void *content, size_t size, uint64_t hash[2])
{
    const XXH128_hash_t result = XXH3_128bits(content, size);

    hash[0] = result.low64;
    hash[1] = result.high64;
}

stk_content_hash *stk_content_hash_for(stk_simd level)
{
    return STK_IF_AVX2(level, stk_content_hash_avx2, hash_portably);
}
