/* The loops of huffman.c, which are compiled once for each instruction set. */
#ifndef STK_KERNELS_JPEG_HUFFMAN_LOOPS_H
#define STK_KERNELS_JPEG_HUFFMAN_LOOPS_H

#include "base/arith.h"
#include "kernels/jpeg/huffman.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#define UNROLLED _Pragma("GCC unroll 8")

/* The rows of a machine's cells. */
enum { TABLE = 0, BASE = STK_HUFFMAN_STATES, PLACE = 2 * BASE, STEP = 3 * BASE };
enum { LAST = STK_DCT_SIZE - 1, SYMBOLS_PER_REFILL = 56 / STK_HUFFMAN_QUICK_BITS };

extern const stk_huffman_kernels stk_huffman_kernels_avx2;

STK_SPECIALIZED int component_of(const stk_huffman_stream *stream, int block)
{
    return STK_MAX(block - stream->luma_blocks + 1, 0);
}

STK_SPECIALIZED uint64_t load_bits(const uint8_t *at)
{
    uint64_t bits;

    memcpy(&bits, at, sizeof bits);
    return be64toh(bits);
}

STK_SPECIALIZED const stk_huffman_symbol *look_up(const stk_huffman_table *table, uint64_t bits)
{
    return &table->quick[bits >> (64 - STK_HUFFMAN_PEEK)];
}

/* One stream, with checks. The next load's address is known early, so refills cost no waiting. */

typedef struct {
    uint64_t bits;
    unsigned count; /* of those that come from before `next` */
    const uint8_t *next;
    uint64_t weight; /* of the block so far, in two halves */
} reader;

STK_SPECIALIZED void refill(reader *r)
{
    r->bits |= load_bits(r->next) >> r->count;
    r->next += (63 - r->count) / 8;
    r->count |= 56;
}

STK_SPECIALIZED int consume(reader *r, const stk_huffman_symbol *symbol, size_t *k)
{
    *k += symbol->advance;
    r->count -= symbol->length;
    return stk_take_symbol(symbol, &r->bits);
}

/* Gives the value, and moves `k` to its place. An unknown code overloads the block. */
STK_SPECIALIZED int read_symbol(reader *r, const stk_huffman_table *table, size_t *k)
{
    const stk_huffman_symbol *quick = look_up(table, r->bits);

    if (__builtin_expect(quick->length != 0, true))
        return consume(r, quick, k);
    refill(r);
    const stk_huffman_symbol symbol = stk_search_symbol(table, r->bits);
    const int value = consume(r, &symbol, k);
    r->weight += symbol.length ? 0 : STK_DCT_MAX_WEIGHT + 1;
    refill(r);
    return value;
}

STK_SPECIALIZED bool is_light(uint64_t weight)
{
    return (uint32_t)weight <= STK_DCT_MAX_WEIGHT && weight >> 32 <= STK_DCT_MAX_WEIGHT;
}

STK_SPECIALIZED bool read_block(reader *r, const stk_huffman_component *component, int16_t *dc,
                                int16_t *block)
{
    const stk_huffman_table *ac = component->ac;
    const uint64_t *weights = component->weights;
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
            r->weight += (uint32_t)abs(value) * weights[k];
            if (block)
                block[stk_dct_places[k]] = (int16_t)value;
            value = read_symbol(r, ac, &k);
            if (k >= LAST) {
                if (block)
                    block[stk_dct_places[LAST]] = (int16_t)value;
                return is_light(r->weight + (uint32_t)abs(value) * weights[LAST]);
            }
        }
    }
}

STK_SPECIALIZED bool read_mcus(const stk_huffman_stream *stream, stk_huffman_point *point, int mcus,
                               int16_t *blocks, bool keeps)
{
    const uint8_t *last_load = stream->data + stream->size + sizeof(uint64_t);
    reader r = {.next = stream->data + point->bit / 8};

    refill(&r);
    r.bits <<= point->bit % 8;
    r.count -= point->bit % 8;
    for (int mcu = 0; mcu < mcus; mcu++) {
        for (int b = 0; b < stream->mcu_blocks; b++) {
            const int c = component_of(stream, b);
            if (!read_block(&r, &stream->components[c], &point->dc[c], keeps ? blocks : NULL) ||
                r.next > last_load)
                return false;
            if (keeps)
                blocks += STK_DCT_SIZE;
        }
    }
    point->bit = (r.next - stream->data) * 8 - r.count;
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

STK_SPECIALIZED void reload(lane *l, volatile lane_bounds *bounds)
{
    const uint64_t used = (uint64_t)__builtin_ctzll(l->bits);
    const uint8_t *from = bounds->loaded_from + used / 8;

    bounds->loaded_from = from;
    l->bits = (load_bits(from) | 1) << used % 8;
}

STK_SPECIALIZED void apply(lane *l, const stk_huffman_symbol *symbol)
{
    l->state = l->state[BASE].base + symbol->advance;
    ((int16_t *)l->mcu)[l->state[PLACE].place] = stk_take_symbol(symbol, &l->bits);
    l->mcu += l->state[STEP].step;
}

STK_SPECIALIZED void step(lane *l, volatile lane_bounds *bounds)
{
    const stk_huffman_symbol *quick = look_up(l->state[TABLE].table, l->bits);

    if (__builtin_expect(quick->length != 0, true)) {
        apply(l, quick);
        return;
    }
    reload(l, bounds);
    const stk_huffman_symbol symbol = stk_search_symbol(l->state[TABLE].table, l->bits);
    apply(l, &symbol);
    reload(l, bounds);
}

/* Whether the lane is done. If so it runs on the spot, since the others cannot stop for it. */
STK_SPECIALIZED bool hold_back(lane *l, volatile lane_bounds *bounds)
{
    char *end = bounds->end_of_blocks;

    if (__builtin_expect(bounds->loaded_from > bounds->end_of_data, false))
        bounds->loaded_from = bounds->end_of_data;
    if (__builtin_expect(l->mcu < end, true))
        return false;
    l->mcu = end;
    return true;
}

static void add_up_dc(const stk_huffman_stream *stream, const stk_huffman_point *start, int mcus,
                      int16_t *blocks)
{
    /* `first` is the place in an MCU of the first block of component `c`. */
    for (int c = 0, first = 0; first < stream->mcu_blocks; first = stream->luma_blocks + c++) {
        const int count = c == 0 ? stream->luma_blocks : 1;
        int16_t *at = blocks + first * STK_DCT_SIZE, dc = start->dc[c];
        for (int mcu = 0; mcu < mcus; mcu++, at += stream->mcu_blocks * STK_DCT_SIZE)
            for (int b = 0; b < count; b++)
                at[b * STK_DCT_SIZE] = dc = (int16_t)(dc + at[b * STK_DCT_SIZE]);
    }
}

static void interleave(const stk_huffman_stream *stream, const stk_huffman_machine *machine,
                       const stk_huffman_point *starts, int mcus, int16_t *const *blocks)
{
    const stk_huffman_cell *after_mcu =
        &machine->cells[stream->mcu_blocks * STK_HUFFMAN_POSITIONS - 1];
    volatile lane_bounds bounds[STK_HUFFMAN_LANES]; /* volatile keeps them out of registers */
    lane lanes[STK_HUFFMAN_LANES];

    UNROLLED
    for (int i = 0; i < STK_HUFFMAN_LANES; i++) {
        lanes[i] = (lane){UINT64_C(1) << starts[i].bit % 8, after_mcu, (char *)blocks[i]};
        bounds[i].loaded_from = stream->data + starts[i].bit / 8;
        bounds[i].end_of_data = stream->data + stream->size;
        bounds[i].end_of_blocks = (char *)(blocks[i] + mcus * stream->mcu_blocks * STK_DCT_SIZE);
    }
    for (int finished = 0; finished < STK_HUFFMAN_LANES;) {
        UNROLLED
        for (int turn = 0; turn < STK_HUFFMAN_OVERRUN; turn++) { /* Each may end an MCU. */
            UNROLLED
            for (int i = 0; i < STK_HUFFMAN_LANES; i++) {
                if (turn % SYMBOLS_PER_REFILL == 0)
                    reload(&lanes[i], &bounds[i]);
                step(&lanes[i], &bounds[i]);
            }
        }
        finished = 0;
        UNROLLED
        for (int i = 0; i < STK_HUFFMAN_LANES; i++)
            finished += hold_back(&lanes[i], &bounds[i]);
    }
    for (int i = 0; i < STK_HUFFMAN_LANES; i++)
        add_up_dc(stream, &starts[i], mcus, blocks[i]);
}

#endif
