/* How a pointwise kernel shares out a dense array of fewer than STK_THREAD_TILE_LIMIT elements. A
 * thread holds its tile in registers: four quads of adjacent elements. The quads of a warp's
 * threads are adjacent too, so accesses coalesce for each size of element. Indices start up to
 * three before the array, so that the quads of the output are aligned. */
#ifndef STK_KERNELS_COMMON_THREAD_TILE_CUDA_H
#define STK_KERNELS_COMMON_THREAD_TILE_CUDA_H

#include "kernels/common/elements_cuda.h"

enum {
    STK_THREAD_TILE = 16,
    STK_TILE_THREADS = 128,
    STK_THREAD_TILE_BLOCK = STK_THREAD_TILE * STK_TILE_THREADS,
    STK_THREAD_TILE_LIMIT = INT32_MAX - 2 * STK_THREAD_TILE_BLOCK,
};

/* Divides numbers below 2^31 by multiplying. */
typedef struct stk_reciprocal {
    uint32_t factor, shift;
} stk_reciprocal;

static inline stk_reciprocal stk_reciprocal_of(int64_t divisor)
{
    const uint32_t shift = divisor > 1 ? 95 - __builtin_clzll((uint64_t)divisor - 1) : 31;
    const stk_reciprocal result = {(uint32_t)(((UINT64_C(1) << shift) - 1) / (uint64_t)divisor + 1),
                                   shift};
    return result;
}

STK_DEVICE uint32_t stk_times_reciprocal(uint32_t number, stk_reciprocal reciprocal)
{
    return (uint32_t)((uint64_t)number * reciprocal.factor >> reciprocal.shift);
}

static inline int64_t stk_thread_tile_blocks(int64_t count)
{
    return count ? (count + 2) / STK_THREAD_TILE_BLOCK + 1 : 0;
}

typedef struct stk_thread_tile {
    int first, count; /* its first index, and the length of the array */
} stk_thread_tile;

STK_DEVICE stk_thread_tile stk_thread_tile_of(int64_t block, int thread, stk_address out, int size,
                                              int64_t count)
{
    const int lead = (int)(out >> size / 2 & 3), lane = thread % STK_WARP;
    const stk_thread_tile tile = {(int)block * STK_THREAD_TILE_BLOCK +
                                      (thread - lane) * STK_THREAD_TILE + 4 * lane - lead,
                                  (int)count};
    return tile;
}

STK_DEVICE int stk_thread_tile_index(stk_thread_tile tile, int i)
{
    return tile.first + i / 4 * 4 * STK_WARP + i % 4;
}

STK_DEVICE bool stk_thread_tile_has(stk_thread_tile tile, int i)
{
    return (uint32_t)stk_thread_tile_index(tile, i) < (uint32_t)tile.count;
}

/* The nearest index that is in the array. */
STK_DEVICE uint32_t stk_thread_tile_clamped(stk_thread_tile tile, int i)
{
    const int index = stk_thread_tile_index(tile, i);
    return (uint32_t)(index < 0 ? 0 : index < tile.count ? index : tile.count - 1);
}

STK_DEVICE bool stk_thread_tile_moves_in_quads(stk_thread_tile tile, stk_address array, int size)
{
    return tile.first >= 0 && stk_thread_tile_has(tile, STK_THREAD_TILE - 1) &&
           (((uint32_t)array + (uint32_t)tile.first * size) & (4 * size - 1)) == 0;
}

/* The bits of elements of 1 or 4 bytes. `size` is meant to be a constant. */
STK_DEVICE void stk_load_thread_tile(uint32_t *bits, stk_thread_tile tile, stk_address array,
                                     int size)
{
    const uint8_t *bytes = STK_READ(uint8_t, array);

    if (!stk_thread_tile_moves_in_quads(tile, array, size)) {
        STK_UNROLL
        for (int i = 0; i < STK_THREAD_TILE; i++) {
            const uint32_t at = stk_thread_tile_clamped(tile, i);
            bits[i] = size == 1 ? bytes[at] : ((const uint32_t *)bytes)[at];
        }
        return;
    }
    STK_UNROLL
    for (int i = 0; i < STK_THREAD_TILE; i += 4) {
        const uint8_t *from = bytes + (int64_t)stk_thread_tile_index(tile, i) * size;
        stk_four_words quad = {{0}};
        if (size == 1)
            quad.words[0] = *(const uint32_t *)from;
        else
            quad = *(const stk_four_words *)from;
        STK_UNROLL
        for (int j = 0; j < 4; j++)
            bits[i + j] = size == 1 ? quad.words[0] >> 8 * j & 0xFF : quad.words[j];
    }
}

STK_DEVICE void stk_store_quad(uint8_t *to, const uint32_t *bits, int size)
{
    const stk_four_words quad = {{bits[0], bits[1], bits[2], bits[3]}};

    if (size == 1)
        *(uint32_t *)to = bits[0] | bits[1] << 8 | bits[2] << 16 | bits[3] << 24;
    else if (size == 2)
        *(uint64_t *)to = (uint64_t)(bits[2] | bits[3] << 16) << 32 | bits[0] | bits[1] << 16;
    else
        *(stk_four_words *)to = quad;
}

/* Elements of 1, 2 or 4 bytes, whose other bits are zeros. */
STK_DEVICE void stk_store_thread_tile(const uint32_t *bits, stk_thread_tile tile, stk_address array,
                                      int size)
{
    uint8_t *bytes = STK_WRITE(uint8_t, array);

    if (stk_thread_tile_moves_in_quads(tile, array, size)) {
        STK_UNROLL
        for (int i = 0; i < STK_THREAD_TILE; i += 4)
            stk_store_quad(bytes + (int64_t)stk_thread_tile_index(tile, i) * size, bits + i, size);
        return;
    }
    STK_UNROLL
    for (int i = 0; i < STK_THREAD_TILE; i++) {
        const int at = stk_thread_tile_index(tile, i);
        if (!stk_thread_tile_has(tile, i))
            continue;
        if (size == 1)
            bytes[at] = (uint8_t)bits[i];
        else if (size == 2)
            ((uint16_t *)bytes)[at] = (uint16_t)bits[i];
        else
            ((uint32_t *)bytes)[at] = bits[i];
    }
}

#endif
