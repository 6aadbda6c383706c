/* Numbers in seven bits a byte, lowest first, as in Protocol Buffers. */
#ifndef STK_FORMATS_SHARDS_VARINT_H
#define STK_FORMATS_SHARDS_VARINT_H

#include <stoker/types.h>

enum { STK_MAX_VARINT_BYTES = 10 };

/* Bytes that are yet to be read. */
typedef struct stk_span {
    const uint8_t *at, *end;
} stk_span;

static inline uint8_t *stk_put_varint(uint8_t *to, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *to++ = (uint8_t)(number | 0x80);
    *to++ = (uint8_t)number;
    return to;
}

/* False if the number is cut short or too long. */
static inline bool stk_take_varint(stk_span *from, uint64_t *number)
{
    *number = 0;
    for (int shift = 0; shift < 64 && from->at < from->end; shift += 7) {
        *number |= (uint64_t)(*from->at & 0x7F) << shift;
        if (*from->at++ < 0x80)
            return true;
    }
    return false;
}

#endif
