#include "kernels/jpeg/huffman_loops.h"

bool stk_huffman_set_weights(stk_huffman_component *component, const uint16_t *quantizers)
{
    enum { MAX_QUANTIZER = 4095 }; /* times 32 values of 15 bits */
    bool fits = true;

    for (int k = 0; k < STK_DCT_SIZE; k++) {
        component->weights[k] = (uint64_t)quantizers[k] << 32 * stk_is_in_odd_column(k);
        fits &= quantizers[k] <= MAX_QUANTIZER;
    }
    return fits;
}

void stk_huffman_machine_init(stk_huffman_machine *machine, const stk_huffman_stream *stream)
{
    const uint32_t mcu_bytes = (uint32_t)stream->mcu_blocks * STK_DCT_SIZE * sizeof(int16_t);

    for (int block = 0; block < stream->mcu_blocks; block++) {
        const int next = (block + 1) % stream->mcu_blocks;
        const stk_huffman_table *ac = stream->components[component_of(stream, block)].ac;
        const stk_huffman_table *next_dc = stream->components[component_of(stream, next)].dc;
        for (int k = 0; k < STK_HUFFMAN_POSITIONS; k++) {
            stk_huffman_cell *state = &machine->cells[block * STK_HUFFMAN_POSITIONS + k];
            const bool ends = k >= LAST;
            state[TABLE].table = ends ? next_dc : ac;
            state[BASE].base = ends ? &machine->cells[next * STK_HUFFMAN_POSITIONS] : state;
            state[PLACE].place = block * STK_DCT_SIZE + stk_dct_places[STK_MIN(k, LAST)];
            state[STEP].step = ends && next == 0 ? mcu_bytes : 0;
        }
    }
}

const stk_huffman_kernels *stk_huffman_kernels_for(stk_simd level)
{
    static const stk_huffman_kernels portable = {walk, interleave};

    return STK_IF_AVX2(level, &stk_huffman_kernels_avx2, &portable);
}
