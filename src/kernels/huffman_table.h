/* A JPEG Huffman table, arranged so that one look-up decodes a code and the value that follows. */
#ifndef STK_KERNELS_HUFFMAN_TABLE_H
#define STK_KERNELS_HUFFMAN_TABLE_H

#include <stdbool.h>
#include <stdint.h>

enum {
    STK_HUFFMAN_PEEK = 11,       /* bits that a look-up sees */
    STK_HUFFMAN_QUICK_BITS = 14, /* the most that it consumes */
    STK_HUFFMAN_LONGEST_CODE = 16,
    STK_END_OF_BLOCK = 63, /* an advance that reaches the last coefficient from any other */
};

/* From the lowest byte: how many bits the code and its value take; how far along the zigzag that
 * coefficient is from the last; and in 16 bits, what to add to all those bits to make the value.
 * A look-up that sees the value's first bit knows its sign, and so that addend. 0 is no answer. */
typedef uint32_t stk_symbol;

typedef struct stk_huffman_table {
    stk_symbol quick[1 << STK_HUFFMAN_PEEK];
    /* By length: 16 bits that start with a code no longer than that are below `limits`, and such a
     * code plus `offsets` is its place in `meanings`. */
    uint32_t limits[STK_HUFFMAN_LONGEST_CODE + 1];
    int32_t offsets[STK_HUFFMAN_LONGEST_CODE + 1];
    const uint8_t *meanings;
    bool is_dc;
} stk_huffman_table;

/* `stored` is a table as files have it, and must last. False if it is not a valid one. */
bool stk_huffman_table_init(stk_huffman_table *table, const uint8_t *stored, bool is_dc);

static inline stk_symbol stk_make_symbol(bool is_dc, uint32_t code, int length, int meaning,
                                         bool is_positive)
{
    const int zeros = meaning >> 4, size = meaning & 15;
    const int advance = is_dc ? 0 : size == 0 && zeros != 15 ? STK_END_OF_BLOCK : zeros + 1;
    const uint32_t addend = (is_positive ? 0 : 1 - (1U << size)) - (code << size);

    return (uint32_t)(length + size) | (uint32_t)advance << 8 | addend << 16;
}

/* For what `quick` has no answer to. The stream's next 32 bits are at the top of `bits`. Gives 0 if
 * they start with no code. */
static inline stk_symbol stk_search_symbol(const stk_huffman_table *table, uint64_t bits)
{
    int length = 1;

    for (int shorter = 1; shorter <= STK_HUFFMAN_LONGEST_CODE; shorter++)
        length += (uint32_t)(bits >> 48) >= table->limits[shorter];
    if (length > STK_HUFFMAN_LONGEST_CODE)
        return 0;
    const uint32_t code = (uint32_t)(bits >> (64 - length));
    const int meaning = table->meanings[(int32_t)code + table->offsets[length]];
    return stk_make_symbol(table->is_dc, code, length, meaning, bits << length >> 63);
}

/* Processors ignore the upper bits of a shift's count, so these masks cost nothing. */

static inline unsigned stk_symbol_length(stk_symbol symbol)
{
    return symbol & 63;
}

static inline int16_t stk_symbol_value(stk_symbol symbol, uint64_t bits)
{
    return (int16_t)((bits >> (-symbol & 63)) + (symbol >> 16));
}

static inline unsigned stk_symbol_advance(stk_symbol symbol)
{
    return symbol >> 8 & 255;
}

#endif
