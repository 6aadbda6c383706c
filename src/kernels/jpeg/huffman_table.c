#include "kernels/jpeg/huffman_table.h"

#include <string.h>

static stk_huffman_symbol *repeat(stk_huffman_symbol *to, stk_huffman_symbol symbol, int count)
{
    for (int i = 0; i < count; i++)
        memcpy(&to[i], &symbol, sizeof symbol); /* as one word, which vectorises */
    return to + count;
}

/* Fills the entries that start with a code, which is no longer than a look-up. */
static stk_huffman_symbol *enter_code(stk_huffman_symbol *to, bool is_dc, uint32_t code, int length,
                                      int meaning)
{
    const int size = meaning & 15, count = 1 << (STK_HUFFMAN_PEEK - length);

    if (size == 0)
        return repeat(to, stk_make_symbol(is_dc, code, length, meaning, true), count);
    if (count == 1 || length + size > STK_HUFFMAN_QUICK_BITS)
        return repeat(to, (stk_huffman_symbol){0}, count);
    to = repeat(to, stk_make_symbol(is_dc, code, length, meaning, false), count / 2);
    return repeat(to, stk_make_symbol(is_dc, code, length, meaning, true), count / 2);
}

bool stk_huffman_table_init(stk_huffman_table *table, const uint8_t *stored, bool is_dc)
{
    stk_huffman_symbol *filled = table->quick;
    uint32_t code = 0;
    int place = 0;

    table->meanings = stored + STK_HUFFMAN_LONGEST_CODE;
    table->is_dc = is_dc;
    for (int length = 1; length <= STK_HUFFMAN_LONGEST_CODE; length++, code *= 2) {
        const uint32_t end = code + stored[length - 1];
        if (end >= 1U << length) /* No code may be all ones. */
            return false;
        table->offsets[length] = place - (int32_t)code;
        table->limits[length] = end << (STK_HUFFMAN_LONGEST_CODE - length);
        for (; code < end; code++, place++) {
            if (is_dc && table->meanings[place] > 15)
                return false;
            if (length <= STK_HUFFMAN_PEEK)
                filled = enter_code(filled, is_dc, code, length, table->meanings[place]);
        }
    }
    repeat(filled, (stk_huffman_symbol){0}, (int)(table->quick + (1 << STK_HUFFMAN_PEEK) - filled));
    return true;
}
