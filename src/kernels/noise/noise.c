#include "kernels/noise/noise.h"

#include "base/random.h"
#include "kernels/noise/loops.h"

static void make_bits(uint32_t *words, const stk_random *stream, uint64_t chunk)
{
    enum { BLOCKS = STK_NOISE_CHUNK / 4 };

    for (uint64_t block = 0; block < BLOCKS; block++)
        stk_philox(stream->key, chunk * BLOCKS + block, stream->ticket, words + 4 * block);
}

const stk_noise_kernels *stk_noise_kernels_for(stk_simd level)
{
    static const stk_noise_kernels portable = {make_bits, make_normals, make_poissons};

    return STK_IF_AVX2(level, &stk_noise_kernels_avx2, &portable);
}
