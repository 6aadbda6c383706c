/* Reading JPEG's Huffman codes on the GPU. No table and no data lead outside of either. */
#ifndef STK_KERNELS_JPEG_HUFFMAN_CUDA_H
#define STK_KERNELS_JPEG_HUFFMAN_CUDA_H

#include "base/arith.h"
#include "kernels/jpeg/jpeg_cuda.h"

enum { STK_QUICK_BITS = 10 };

/* A match is a code's length times 256, plus its symbol. */
typedef struct stk_code_table {
    uint16_t quick[1 << STK_QUICK_BITS]; /* the match for the next bits, or 0 if it is longer */
    /* By length, from 1: where its codes end if padded to 16 bits, and what makes one an index. */
    uint32_t ends[STK_JPEG_LONGEST_CODE], offsets[STK_JPEG_LONGEST_CODE];
    uint8_t symbols[256];
} stk_code_table;

STK_DEVICE void stk_measure_codes(stk_code_table *table, const uint8_t *counts)
{
    uint32_t code = 0, index = 0;

    for (int i = 0; i < STK_JPEG_LONGEST_CODE; i++) {
        table->offsets[i] = index - code;
        index += counts[i];
        code += counts[i];
        table->ends[i] = code << (STK_JPEG_LONGEST_CODE - 1 - i);
        code *= 2;
    }
}

/* The match for 16 bits among the codes of some lengths, or 0. */
STK_DEVICE int stk_search_codes(const stk_code_table *table, uint32_t bits, int shortest,
                                int longest)
{
    for (int length = shortest; length <= longest; length++) {
        if (bits < table->ends[length - 1]) {
            const uint32_t code = bits >> (STK_JPEG_LONGEST_CODE - length);
            return length << 8 | table->symbols[(table->offsets[length - 1] + code) & 0xFF];
        }
    }
    return 0;
}

STK_DEVICE void stk_fill_quick_entry(stk_code_table *table, int entry)
{
    const uint32_t bits = (uint32_t)entry << (STK_JPEG_LONGEST_CODE - STK_QUICK_BITS);

    table->quick[entry] = (uint16_t)stk_search_codes(table, bits, 1, STK_QUICK_BITS);
}

typedef struct stk_bit_stream {
    const uint32_t *words;
    uint32_t at, last; /* The last word repeats for ever. */
    uint32_t ahead;    /* words[at], loaded early so that nothing waits for it */
    uint64_t bits;     /* from the top */
    int count;
} stk_bit_stream;

/* Leaves at least 32 bits, which is enough for a code and its number. */
STK_DEVICE void stk_top_up(stk_bit_stream *stream)
{
    if (stream->count >= 32)
        return;
    const uint32_t word = stream->ahead;
    const uint32_t swapped = word << 24 | (word & 0xFF00) << 8 | (word >> 8 & 0xFF00) | word >> 24;
    stream->bits |= (uint64_t)swapped << (32 - stream->count);
    stream->count += 32;
    stream->at = STK_MIN(stream->at + 1, stream->last);
    stream->ahead = stream->words[stream->at];
}

STK_DEVICE void stk_drop_bits(stk_bit_stream *stream, int count)
{
    stream->bits <<= count;
    stream->count -= count;
}

STK_DEVICE stk_bit_stream stk_open_bits(const uint32_t *words, uint32_t word_count, uint32_t byte,
                                        int bit)
{
    const uint32_t at = STK_MIN(byte / 4, word_count - 1);
    stk_bit_stream stream = {words, at, word_count - 1, words[at], 0, 0};

    stk_top_up(&stream);
    stk_drop_bits(&stream, (int)(byte % 4) * 8 + (bit & 7));
    return stream;
}

/* Bits that are no code give 0, which ends a block. */
STK_DEVICE int stk_read_symbol(stk_bit_stream *stream, const stk_code_table *table)
{
    stk_top_up(stream);
    const uint32_t bits = (uint32_t)(stream->bits >> (64 - STK_JPEG_LONGEST_CODE));
    int match = table->quick[bits >> (STK_JPEG_LONGEST_CODE - STK_QUICK_BITS)];
    if (match == 0)
        match = stk_search_codes(table, bits, STK_QUICK_BITS + 1, STK_JPEG_LONGEST_CODE);
    stk_drop_bits(stream, match >> 8);
    return match & 0xFF;
}

/* The number that follows a symbol, of 0 to 15 bits. It is negative if it starts with a zero. */
STK_DEVICE int stk_read_number(stk_bit_stream *stream, int size)
{
    const uint32_t top = (uint32_t)(stream->bits >> 33);
    const int number = (int)(top >> (31 - size));

    stk_drop_bits(stream, size);
    return top >> 30 ? number : number + 1 - (1 << size);
}

#endif
