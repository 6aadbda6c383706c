/* The loops of huffman.c, which are compiled once for each instruction set. */
#ifndef STK_KERNELS_HUFFMAN_LOOPS_H
#define STK_KERNELS_HUFFMAN_LOOPS_H

#include "base/arith.h"
#include "kernels/huffman.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 8")

enum { TABLE = 0, BASE = STK_HUFFMAN_STATES, OUTPUT = 2 * STK_HUFFMAN_STATES };
enum { LAST = STK_BLOCK_SIZE - 1, SYMBOLS_PER_REFILL = 56 / STK_HUFFMAN_QUICK_BITS };
_Static_assert((int)SYMBOLS_PER_REFILL <= STK_HUFFMAN_OVERRUN, "each may end an MCU");

extern const stk_huffman_kernels stk_huffman_kernels_avx2;

INLINE int component_of(const stk_huffman_stream *stream, int block)
{
    return STK_MAX(block - stream->luma_blocks + 1, 0);
}

INLINE uint64_t load_bits(const uint8_t *at)
{
    uint64_t bits;

    memcpy(&bits, at, sizeof bits);
    return be64toh(bits);
}

INLINE stk_symbol look_up(const stk_huffman_table *table, uint64_t bits)
{
    return table->quick[bits >> (64 - STK_HUFFMAN_PEEK)];
}

/* One stream, with checks. The next load's address is known early, so refills cost no waiting. */

typedef struct {
    uint64_t bits;
    unsigned count; /* of those that come from before `next` */
    const uint8_t *next;
    uint64_t weight; /* of the block so far */
} reader;

INLINE void refill(reader *r)
{
    r->bits |= load_bits(r->next) >> (r->count & 63);
    r->next += (~r->count & 63) / 8;
    r->count |= 56;
}

INLINE int consume(reader *r, stk_symbol symbol)
{
    const int value = stk_symbol_value(symbol, r->bits);

    r->bits <<= stk_symbol_length(symbol);
    r->count -= symbol; /* Only its low six bits are ever used. */
    return value;
}

/* Gives the value, and moves `k` to its place. An unknown code ends the block and overloads it. */
INLINE int read_symbol(reader *r, const stk_huffman_table *table, size_t *k)
{
    stk_symbol symbol = look_up(table, r->bits);

    if (__builtin_expect(symbol != 0, true)) {
        *k += stk_symbol_advance(symbol);
        return consume(r, symbol);
    }
    refill(r);
    symbol = stk_search_symbol(table, r->bits);
    r->weight += symbol ? 0 : STK_BLOCK_MAX_WEIGHT + 1;
    *k += symbol ? stk_symbol_advance(symbol) : STK_END_OF_BLOCK;
    const int value = consume(r, symbol);
    refill(r);
    return value;
}

INLINE bool read_block(reader *r, const stk_huffman_component *component, int16_t *dc,
                       int16_t *block)
{
    const stk_huffman_table *ac = component->ac;
    const uint16_t *quantizers = component->quantizers;
    size_t k = 0;

    r->weight = 0;
    refill(r);
    int value = *dc + read_symbol(r, component->dc, &k);
    if (abs(value) > STK_HUFFMAN_MAX_DC)
        return false;
    *dc = (int16_t)value;
    k = 0;
    for (;; refill(r)) {
        UNROLLED
        for (int i = 1; i < SYMBOLS_PER_REFILL; i++) {
            r->weight += (uint32_t)abs(value) * quantizers[k];
            if (block)
                block[stk_block_places[k]] = (int16_t)value;
            value = read_symbol(r, ac, &k);
            if (k >= LAST) {
                if (block)
                    block[stk_block_places[LAST]] = (int16_t)value;
                return r->weight + (uint32_t)abs(value) * quantizers[LAST] <= STK_BLOCK_MAX_WEIGHT;
            }
        }
    }
}

INLINE bool read_mcus(const stk_huffman_stream *stream, stk_huffman_point *point, int mcus,
                      int16_t *blocks, bool keeps)
{
    const uint8_t *last_load = stream->data + stream->size + sizeof(uint64_t);
    reader r = {.next = stream->data + point->bit / 8};

    refill(&r);
    consume(&r, (stk_symbol)(point->bit % 8));
    for (int mcu = 0; mcu < mcus; mcu++) {
        for (int b = 0; b < stream->mcu_blocks; b++) {
            const int c = component_of(stream, b);
            if (!read_block(&r, &stream->components[c], &point->dc[c], keeps ? blocks : NULL) ||
                r.next > last_load)
                return false;
            if (keeps)
                blocks += STK_BLOCK_SIZE;
        }
    }
    point->bit = (r.next - stream->data) * 8 - (r.count & 63);
    return point->bit <= (int64_t)stream->size * 8;
}

static bool walk(const stk_huffman_stream *stream, stk_huffman_point *point, int mcus,
                 int16_t *blocks)
{
    return blocks ? read_mcus(stream, point, mcus, blocks, true)
                  : read_mcus(stream, point, mcus, NULL, false);
}

/* Several streams. To need few registers, a lane does not count its bits: it shifts a 1 along. */

typedef struct {
    uint64_t bits;
    const stk_huffman_cell *state;
    char *mcu;
} lane;

/* What a lane needs only now and then. */
typedef struct {
    const uint8_t *loaded_from, *end_of_data;
    char *end_of_blocks;
} lane_bounds;

INLINE void reload(lane *l, volatile lane_bounds *bounds)
{
    const unsigned used = (unsigned)__builtin_ctzll(l->bits);
    const uint8_t *from = bounds->loaded_from + used / 8, *end = bounds->end_of_data;

    bounds->loaded_from = from = STK_MIN(from, end);
    l->bits = (load_bits(from) | 1) << used % 8;
}

INLINE void apply(lane *l, stk_symbol symbol)
{
    l->state = l->state[BASE].base + stk_symbol_advance(symbol);
    ((int16_t *)l->mcu)[l->state[OUTPUT].output.place] = stk_symbol_value(symbol, l->bits);
    l->mcu += l->state[OUTPUT].output.step;
    l->bits <<= stk_symbol_length(symbol);
}

INLINE void step(lane *l, volatile lane_bounds *bounds)
{
    stk_symbol symbol = look_up(l->state[TABLE].table, l->bits);

    if (__builtin_expect(symbol != 0, true)) {
        apply(l, symbol);
        return;
    }
    reload(l, bounds);
    symbol = stk_search_symbol(l->state[TABLE].table, l->bits);
    apply(l, symbol ? symbol : STK_END_OF_BLOCK << 8);
    reload(l, bounds);
}

static void add_up_dc(const stk_huffman_stream *stream, const stk_huffman_point *start, int mcus,
                      int16_t *blocks)
{
    for (int c = 0, first = 0; first < stream->mcu_blocks; first = stream->luma_blocks + c++) {
        const int count = c == 0 ? stream->luma_blocks : 1;
        int16_t *at = blocks + first * STK_BLOCK_SIZE, dc = start->dc[c];
        for (int mcu = 0; mcu < mcus; mcu++, at += stream->mcu_blocks * STK_BLOCK_SIZE)
            for (int b = 0; b < count; b++)
                at[b * STK_BLOCK_SIZE] = dc = (int16_t)(dc + at[b * STK_BLOCK_SIZE]);
    }
}

static void interleave(const stk_huffman_stream *stream, const stk_huffman_machine *machine,
                       const stk_huffman_point *starts, int mcus, int16_t *const *blocks)
{
    const stk_huffman_cell *after_mcu = &machine->cells[stream->mcu_blocks * STK_LANDINGS - 1];
    volatile lane_bounds bounds[STK_HUFFMAN_LANES]; /* volatile keeps them out of registers */
    lane lanes[STK_HUFFMAN_LANES];

    UNROLLED
    for (int i = 0; i < STK_HUFFMAN_LANES; i++) {
        lanes[i] = (lane){UINT64_C(1) << starts[i].bit % 8, after_mcu, (char *)blocks[i]};
        bounds[i].loaded_from = stream->data + starts[i].bit / 8;
        bounds[i].end_of_data = stream->data + stream->size;
        bounds[i].end_of_blocks = (char *)(blocks[i] + mcus * stream->mcu_blocks * STK_BLOCK_SIZE);
    }
    for (int finished = 0; finished < STK_HUFFMAN_LANES;) {
        UNROLLED
        for (int i = 0; i < STK_HUFFMAN_LANES; i++)
            reload(&lanes[i], &bounds[i]);
        UNROLLED
        for (int turn = 0; turn < SYMBOLS_PER_REFILL; turn++) {
            UNROLLED
            for (int i = 0; i < STK_HUFFMAN_LANES; i++)
                step(&lanes[i], &bounds[i]);
        }
        finished = 0;
        UNROLLED
        for (int i = 0; i < STK_HUFFMAN_LANES; i++) { /* One that is done runs on the spot. */
            char *end = bounds[i].end_of_blocks;
            finished += lanes[i].mcu >= end;
            lanes[i].mcu = STK_MIN(lanes[i].mcu, end);
        }
    }
    for (int i = 0; i < STK_HUFFMAN_LANES; i++)
        add_up_dc(stream, &starts[i], mcus, blocks[i]);
}

#endif
