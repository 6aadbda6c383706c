/* The block order: a shuffle under which each rank reads few places of storage at a time.
 *
 * The data set is cut into *blocks* of neighbouring samples, and each epoch lays them in a row, in
 * a new order. The row is cut into equal *lanes*, one for each rank that begins the epoch. A lane
 * reads `width` blocks side by side, each from front to back: a *window* takes the next run of
 * samples from each of them, and shuffles those.
 *
 * When the world size changes in mid-epoch, what is left of the lanes is laid in a row and cut
 * again. So a position is a place and the list of those cuts, and all of it is a pure function.
 * A sample's ticket comes from its index, and so does not depend on any of this. */
#ifndef STK_ORDER_BLOCKS_H
#define STK_ORDER_BLOCKS_H

#include "order/epochs.h"

enum { STK_MAX_WIDTH = 128 };

typedef struct stk_block_shape {
    int64_t seek_interval; /* the length of a block; 0 takes the reader's blocks whole */
    int64_t run_length;
    int64_t width;
} stk_block_shape;

stk_block_shape stk_choose_block_shape(const stk_reader_info *reader, int64_t reader_blocks);

/* The reader's side: the `block_end` and `stored_index` of its descriptor. */
typedef struct stk_block_source {
    const void *state;
    int64_t length;
    int64_t (*block_end)(const void *state, int64_t position);
    int64_t (*stored_index)(const void *state, int64_t position); /* or NULL */
} stk_block_source;

int64_t stk_count_blocks(const stk_block_source *source, int64_t seek_interval);

/* From this place of the epoch on, there were this many ranks. */
typedef struct stk_cut {
    int64_t place, world_size;
} stk_cut;

typedef struct stk_slice {
    int64_t begin, end; /* positions in storage */
} stk_slice;

typedef struct stk_block_window {
    int64_t begin, end; /* in the row */
    int count;
    stk_slice slices[STK_MAX_WIDTH];
} stk_block_window;

typedef struct stk_blocks {
    stk_block_source source;
    stk_block_shape shape;
    int64_t *starts; /* one more than `count` */
    int64_t count;

    /* Of the one epoch that was resumed, if there are any. The last is the present world's. */
    stk_cut *cuts;
    int cut_count;
    int64_t cut_epoch;

    /* Only to save time: the last two rows, and the window of the last step. */
    struct stk_block_row {
        uint64_t key;
        int64_t *starts; /* the last is 0 until it is filled */
    } rows[2];
    stk_block_window window;
    uint64_t window_key;
} stk_blocks;

stk_status stk_blocks_create(stk_block_source source, stk_block_shape shape, stk_blocks **blocks);
void stk_blocks_destroy(stk_blocks *blocks);

/* Goes on at `at` with this world size, after those cuts. Fails unless they can have led there. */
stk_status stk_blocks_resume(stk_blocks *blocks, const stk_cut *cuts, int count, stk_position at,
                             int world_size);
/* The cuts that lead to the present world in this epoch. There is at least one, in `*only`. */
const stk_cut *stk_cuts_of(const stk_order *order, int64_t epoch, stk_cut *only, int *count);

/* As stk_order_step(), for an order that has blocks. */
int stk_block_step(const stk_order *order, stk_position *at, stk_pick *picks);

/* The window of the rank's next sample at `*at`, which moves past it. False at the epoch's end. */
bool stk_next_window(const stk_order *order, stk_position *at, stk_block_window *window);

#endif
