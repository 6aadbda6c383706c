/* Reads a strided or broadcast tensor in row-major order, a dense block at a time. */
#ifndef STK_KERNELS_COMMON_BLOCK_READER_H
#define STK_KERNELS_COMMON_BLOCK_READER_H

#include <stoker/types.h>

typedef struct stk_block_reader {
    const char *data;
    char *room;
    int64_t element_size;
    int64_t period; /* if not 0, the elements repeat after so many, and `room` has them ready */
    bool dense;
    int depth;
    struct {
        int64_t count, stride;
    } loops[STK_MAX_RANK]; /* innermost first */
} stk_block_reader;

/* `tensor` is not empty. `room` holds twice `block` elements, and is the reader's from now on. */
void stk_block_reader_init(stk_block_reader *reader, const stk_tensor *tensor, int block,
                           void *room);

/* The elements from `start` on, which is a multiple of `block`; `count` is at most `block`. They
 * are valid until the next call. */
const void *stk_read_block(const stk_block_reader *reader, int64_t start, int count);

#endif
