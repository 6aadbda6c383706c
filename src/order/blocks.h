/* The block order: a shuffle under which each rank reads few places of storage at a time.
 *
 * A source is cut into *blocks* of neighbouring samples, and each pass lays them in a row, in a new
 * order. A rank has a *lane*, which is a stretch of that row. It reads `width` of its blocks side
 * by side, each from front to back: a *window* takes the next run of samples from each of them, and
 * shuffles those. */
#ifndef STK_ORDER_BLOCKS_H
#define STK_ORDER_BLOCKS_H

#include <stoker/types.h>

enum { STK_MAX_WIDTH = 128 };

typedef struct stk_block_shape {
    int64_t seek_interval; /* the length of a block; 0 takes the reader's blocks whole */
    int64_t run_length;
    int64_t width;
} stk_block_shape;

/* The reader's side: the `block_end` and `stored_index` of its descriptor. */
typedef struct stk_block_source {
    const void *state;
    int64_t length;
    int64_t (*block_end)(const void *state, int64_t position);
    int64_t (*stored_index)(const void *state, int64_t position); /* or NULL */
} stk_block_source;

int64_t stk_count_blocks(const stk_block_source *source, int64_t seek_interval);
/* `share` is the source's part of a mix, and so of the memory for windows. */
stk_block_shape stk_choose_block_shape(const stk_reader_info *reader, int64_t reader_blocks,
                                       double share);

typedef struct stk_slice {
    int64_t begin, end;
} stk_slice;

typedef struct stk_block_window {
    int64_t begin, end; /* in the row */
    int count;
    stk_slice slices[STK_MAX_WIDTH]; /* of the selected samples, in the order of storage */
} stk_block_window;

typedef struct stk_lane {
    uint64_t row_key, window_key;
    stk_slice places; /* in the row */
} stk_lane;

typedef struct stk_blocks {
    stk_block_source source;
    stk_block_shape shape;
    int64_t stored_count; /* of the blocks, whether they have selected samples or not */
    struct stk_stored_sample {
        int64_t position, number;
    } * selected;       /* in the order of storage; NULL if all are */
    int64_t run_length; /* in selected samples, as are the next */
    int64_t *starts;    /* one more than `count` */
    int64_t count;

    /* The last two rows, to save time, and the window of the last sample. */
    struct stk_block_row {
        uint64_t key;
        int64_t *starts; /* the last is 0 until it is filled */
    } rows[2];
    stk_block_window window;
    stk_lane window_lane;
    int64_t offset; /* of that sample, in the window's slices */
} stk_blocks;

/* Over the `count` samples whose indices are `selected`, or over all if that is NULL. */
stk_status stk_blocks_create(stk_block_source source, stk_block_shape shape,
                             const int64_t *selected, int64_t count, stk_blocks **blocks);
void stk_blocks_destroy(stk_blocks *blocks);

/* The positions in storage that a slice of a window spans. */
stk_slice stk_stored_slice(const stk_blocks *blocks, stk_slice slice);

void stk_find_window(stk_blocks *blocks, stk_lane lane, int64_t place, stk_block_window *window);
/* The number of the sample at a place of the row. */
int64_t stk_block_sample(stk_blocks *blocks, stk_lane lane, int64_t place);
/* That of the one which is `distance` after it in the slices of its window, taken as a ring. */
int64_t stk_block_neighbour(const stk_blocks *blocks, int64_t distance);

#endif
