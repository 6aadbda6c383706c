/* XXH3-128, which tells files apart at the speed of memory. */
#ifndef STK_KERNELS_CHECKSUM_CONTENT_HASH_H
#define STK_KERNELS_CHECKSUM_CONTENT_HASH_H

#include "os/simd.h"

#include <stddef.h>

typedef void stk_content_hash(const void *content, size_t size, uint64_t hash[2]);

stk_content_hash *stk_content_hash_for(stk_simd level);

stk_content_hash stk_content_hash_avx2;

#endif
