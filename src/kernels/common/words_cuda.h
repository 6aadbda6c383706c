/* Moving runs of bytes between memory and registers in as few accesses as their address allows,
 * and none outside the run. Counts and indices must be constants, so that the words stay in
 * registers. */
#ifndef STK_KERNELS_COMMON_WORDS_CUDA_H
#define STK_KERNELS_COMMON_WORDS_CUDA_H

#include "kernels/common/elements_cuda.h"

#include <string.h>

/* How far a pointer is past a multiple of `alignment`, a power of two. */
STK_DEVICE int stk_skew(const void *pointer, int alignment)
{
    return (int)((uintptr_t)pointer & (uintptr_t)(alignment - 1));
}

STK_DEVICE uint32_t stk_byte_of(const uint32_t *words, int index)
{
    return words[index / 4] >> 8 * (index % 4) & 0xFF;
}

/* The run starts `skew` bytes into `aligned`. Its partial words are read byte by byte. */
STK_DEVICE void stk_load_skewed_words(uint32_t *words, int count, const uint8_t *aligned, int skew)
{
    uint32_t low = (uint32_t)aligned[3] << 24, last = aligned[4 * count];

    STK_UNROLL
    for (int i = 1; i < 3; i++) {
        const uint32_t byte = aligned[i < skew ? 4 * count + i : i];
        low |= byte << 8 * i; /* The shift below drops it from the end where it does not belong. */
        last |= byte << 8 * i;
    }
    STK_UNROLL
    for (int i = 0; i < count; i++) {
        const uint32_t high = i + 1 < count ? ((const uint32_t *)aligned)[i + 1] : last;
        words[i] = (uint32_t)(((uint64_t)high << 32 | low) >> 8 * skew);
        low = high;
    }
}

/* From any address. */
STK_DEVICE void stk_load_words(uint32_t *words, int count, const uint8_t *from)
{
    if (count % 4 == 0 && stk_skew(from, 16) == 0) {
        STK_UNROLL
        for (int i = 0; i < count / 4; i++) {
            const stk_four_words wide = ((const stk_four_words *)from)[i];
            STK_UNROLL
            for (int k = 0; k < 4; k++)
                words[4 * i + k] = wide.words[k];
        }
    } else if (stk_skew(from, 4) == 0) {
        STK_UNROLL
        for (int i = 0; i < count; i++)
            words[i] = ((const uint32_t *)from)[i];
    } else {
        stk_load_skewed_words(words, count, from - stk_skew(from, 4), stk_skew(from, 4));
    }
}

/* To any address. */
STK_DEVICE void stk_store_words(uint8_t *to, const uint32_t *words, int count)
{
    if (count % 4 == 0 && stk_skew(to, 16) == 0) {
        STK_UNROLL
        for (int i = 0; i < count; i += 4) {
            const stk_four_words wide = {{words[i], words[i + 1], words[i + 2], words[i + 3]}};
            ((stk_four_words *)to)[i / 4] = wide;
        }
    } else if (count % 2 == 0 && stk_skew(to, 8) == 0) {
        STK_UNROLL
        for (int i = 0; i < count; i += 2)
            ((uint64_t *)to)[i / 2] = (uint64_t)words[i + 1] << 32 | words[i];
    } else if (stk_skew(to, 4) == 0) {
        STK_UNROLL
        for (int i = 0; i < count; i++)
            ((uint32_t *)to)[i] = words[i];
    } else if (stk_skew(to, 2) == 0) {
        STK_UNROLL
        for (int i = 0; i < 2 * count; i++)
            ((uint16_t *)to)[i] = (uint16_t)(words[i / 2] >> 16 * (i % 2));
    } else {
        STK_UNROLL
        for (int i = 0; i < 4 * count; i++)
            to[i] = (uint8_t)stk_byte_of(words, i);
    }
}

/* Elements of uint8, float16 or float32, as they lie in words. The type is a constant too. */

STK_DEVICE int stk_packed_size(stk_type type)
{
    return type == STK_FLOAT32 ? 4 : type == STK_FLOAT16 ? 2 : 1;
}

STK_DEVICE float stk_unpack_float(const uint32_t *words, stk_type type, int index)
{
    float value;

    if (type == STK_UINT8)
        return (float)stk_byte_of(words, index);
    if (type == STK_FLOAT16)
        return stk_half_to_float((uint16_t)(words[index / 2] >> 16 * (index % 2)));
    memcpy(&value, &words[index], sizeof value);
    return value;
}

/* The words must have been cleared. */
STK_DEVICE void stk_pack_float(uint32_t *words, stk_type type, int index, float value)
{
    if (type == STK_UINT8)
        words[index / 4] |= (uint32_t)stk_round_to_byte(value) << 8 * (index % 4);
    else if (type == STK_FLOAT16)
        words[index / 2] |= (uint32_t)stk_float_to_half(value) << 16 * (index % 2);
    else
        memcpy(&words[index], &value, sizeof value);
}

#endif
