/* A JPEG Huffman table, arranged so that one look-up decodes a code and the value that follows. */
#ifndef STK_KERNELS_JPEG_HUFFMAN_TABLE_H
#define STK_KERNELS_JPEG_HUFFMAN_TABLE_H

#include <stdbool.h>
#include <stdint.h>

enum {
    STK_HUFFMAN_PEEK = 11,       /* bits that a look-up sees */
    STK_HUFFMAN_QUICK_BITS = 14, /* the most that it consumes */
    STK_HUFFMAN_LONGEST_CODE = 16,
    STK_END_OF_BLOCK = 63, /* an advance that reaches the last coefficient from any other */
};

/* A code and its value. A look-up that sees the value's first bit knows its sign and `addend`. */
typedef struct stk_huffman_symbol {
    uint8_t length;  /* of both, in bits; 0 if this is no symbol */
    uint8_t advance; /* along the zigzag, from the last coefficient */
    uint16_t addend; /* makes the value out of the bits of both */
} stk_huffman_symbol;

typedef struct stk_huffman_table {
    stk_huffman_symbol quick[1 << STK_HUFFMAN_PEEK];
    /* By length: 16 bits that start with a code no longer than that are below `limits`, and such a
     * code plus `offsets` is its place in `meanings`. */
    uint32_t limits[STK_HUFFMAN_LONGEST_CODE + 1];
    int32_t offsets[STK_HUFFMAN_LONGEST_CODE + 1];
    const uint8_t *meanings;
    bool is_dc;
} stk_huffman_table;

/* `stored` is a table as files have it, and must last. False if it is not a valid one. */
bool stk_huffman_table_init(stk_huffman_table *table, const uint8_t *stored, bool is_dc);

static inline stk_huffman_symbol stk_make_symbol(bool is_dc, uint32_t code, int length, int meaning,
                                                 bool is_positive)
{
    const int zeros = meaning >> 4, size = meaning & 15;
    const int advance = is_dc ? 0 : size == 0 && zeros != 15 ? STK_END_OF_BLOCK : zeros + 1;
    const uint32_t addend = (is_positive ? 0 : 1 - (1U << size)) - (code << size);

    return (stk_huffman_symbol){(uint8_t)(length + size), (uint8_t)advance, (uint16_t)addend};
}

/* For what `quick` has no answer to. The stream's next 32 bits are at the top of `bits`. If they
 * start with no code, gives no symbol but the end of the block. */
static inline stk_huffman_symbol stk_search_symbol(const stk_huffman_table *table, uint64_t bits)
{
    int length = 1;

    for (int shorter = 1; shorter <= STK_HUFFMAN_LONGEST_CODE; shorter++)
        length += (uint32_t)(bits >> 48) >= table->limits[shorter];
    if (length > STK_HUFFMAN_LONGEST_CODE)
        return (stk_huffman_symbol){.advance = STK_END_OF_BLOCK};
    const uint32_t code = (uint32_t)(bits >> (64 - length));
    const int meaning = table->meanings[(int32_t)code + table->offsets[length]];
    return stk_make_symbol(table->is_dc, code, length, meaning, bits << length >> 63);
}

/* Takes the symbol from the top of `bits`, and gives its value. Processors ignore the upper bits of
 * a shift's count, so the mask costs nothing. */
static inline int16_t stk_take_symbol(const stk_huffman_symbol *symbol, uint64_t *bits)
{
    const int16_t value = (int16_t)((*bits >> (-symbol->length & 63)) + symbol->addend);

    *bits <<= symbol->length;
    return value;
}

#endif
