/* Entropy decoding of baseline JPEG, from data that has no stuffed bytes or markers. Blocks are
 * those of dct_block.h, and must be zero beforehand. */
#ifndef STK_KERNELS_JPEG_HUFFMAN_H
#define STK_KERNELS_JPEG_HUFFMAN_H

#include "kernels/jpeg/dct_block.h"
#include "kernels/jpeg/huffman_table.h"
#include "os/simd.h"

#include <stddef.h>

enum {
    STK_HUFFMAN_COMPONENTS = 3,
    STK_HUFFMAN_MCU_BLOCKS = 6,
    STK_HUFFMAN_PADDING = 320, /* bytes that may be read beyond the data: over a block's worth */
    STK_HUFFMAN_MAX_DC = 2047,
    STK_HUFFMAN_LANES = 4,
    STK_HUFFMAN_OVERRUN = 8, /* MCUs that a lane may write beyond its last */
    /* The zigzag positions that a symbol can advance to: all from 63 on mean the last. */
    STK_HUFFMAN_POSITIONS = 128,
};

/* Decoding as a state machine, so that the end of a block is no branch. A state is a block of the
 * MCU and a position in it. It has a cell in each of four rows, and goes by the first. */
typedef union stk_huffman_cell {
    const stk_huffman_table *table;     /* of the next symbol */
    const union stk_huffman_cell *base; /* from which that symbol advances */
    size_t place;                       /* of this coefficient in the MCU */
    size_t step;                        /* to the next MCU in bytes, if it ends this one */
} stk_huffman_cell;

enum { STK_HUFFMAN_STATES = STK_HUFFMAN_MCU_BLOCKS * STK_HUFFMAN_POSITIONS };

typedef struct stk_huffman_component {
    const stk_huffman_table *dc, *ac;
    /* The quantisers in zigzag order, those of odd columns in the high half. One sum of products
     * thus gives both weights of a block: see STK_DCT_MAX_WEIGHT. */
    uint64_t weights[STK_DCT_SIZE];
} stk_huffman_component;

/* False if a quantiser is so large that the halves of that sum could overflow. */
bool stk_huffman_set_weights(stk_huffman_component *component, const uint16_t *quantizers);

typedef struct stk_huffman_stream {
    const uint8_t *data;
    size_t size;
    int mcu_blocks, luma_blocks; /* Each other component has one. */
    stk_huffman_component components[STK_HUFFMAN_COMPONENTS];
} stk_huffman_stream;

/* All that a decoder knows between two MCUs. */
typedef struct stk_huffman_point {
    int64_t bit;
    int16_t dc[STK_HUFFMAN_COMPONENTS];
} stk_huffman_point;

typedef struct stk_huffman_machine {
    stk_huffman_cell cells[4 * STK_HUFFMAN_STATES];
} stk_huffman_machine;

void stk_huffman_machine_init(stk_huffman_machine *machine, const stk_huffman_stream *stream);

typedef struct stk_huffman_kernels {
    /* Decodes MCUs, or only passes over them if `blocks` is NULL, and moves `point` past them.
     * False for what no encoder writes: an unknown code, a value out of range, too little data. */
    bool (*walk)(const stk_huffman_stream *stream, stk_huffman_point *point, int mcus,
                 int16_t *blocks);
    /* Decodes as many MCUs in each of several lanes, taking turns symbol by symbol, since one lane
     * alone leaves the processor waiting for look-ups. It is for data that `walk` has accepted. Any
     * other gives wrong values, but does no harm. */
    void (*interleave)(const stk_huffman_stream *stream, const stk_huffman_machine *machine,
                       const stk_huffman_point *starts, int mcus, int16_t *const *blocks);
} stk_huffman_kernels;

const stk_huffman_kernels *stk_huffman_kernels_for(stk_simd level);

#endif
