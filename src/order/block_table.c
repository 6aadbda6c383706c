/* Cutting a source into blocks. */
#include "base/alloc.h"
#include "base/arith.h"
#include "order/blocks.h"

#include <math.h>
#include <stdlib.h>

enum {
    WINDOW_BYTES = 128 << 20,
    LEAST_WIDTH = 8,
    UNKNOWN_WIDTH = 16, /* for a reader that does not say how large its samples are */
    LONG_BLOCK_WIDTH = 32,
};

/* Resuming amid long blocks reads each of them again from its start. Whole shards get more, since
 * they may be sorted; blocks with seek points are long only in huge data sets. */
#define REREAD_BYTES 5e8
#define REREAD_SHARD_BYTES 2e9

stk_block_shape stk_choose_block_shape(const stk_reader_info *reader, int64_t reader_blocks,
                                       double share)
{
    const double bytes = (double)reader->sample_bytes;
    const double whole = (double)reader->epoch_size / (double)reader_blocks;
    const double block = reader->seek_interval ? fmin((double)reader->seek_interval, whole) : whole;
    const double run = reader->run_length ? fmin((double)reader->run_length, block) : block;
    const double reread = reader->seek_interval ? REREAD_BYTES : REREAD_SHARD_BYTES;
    double width = bytes > 0 ? share * WINDOW_BYTES / (run * bytes) : UNKNOWN_WIDTH;

    if (block >= 2 * run && bytes > 0)
        width = fmin(fmin(width, LONG_BLOCK_WIDTH), reread / (block * bytes));
    width = STK_CLAMP(width, LEAST_WIDTH, STK_MAX_WIDTH);
    if (reader->max_width > 0)
        width = fmin(width, (double)reader->max_width);
    return (stk_block_shape){reader->seek_interval,
                             reader->run_length ? reader->run_length : reader->epoch_size,
                             (int64_t)width};
}

/* A short rest stays with the block before it. `starts` may be NULL. */
static int64_t list_blocks(const stk_block_source *source, int64_t interval, int64_t *starts)
{
    int64_t count = 0;

    for (int64_t begin = 0, end = 0; begin < source->length; begin = end) {
        const int64_t given = source->block_end(source->state, begin);
        end = STK_CLAMP(given, begin + 1, source->length);
        const int64_t parts = interval ? STK_MAX((end - begin) / interval, 1) : 1;
        for (int64_t i = 0; starts && i < parts; i++)
            starts[count + i] = begin + i * interval;
        count += parts;
    }
    return count;
}

int64_t stk_count_blocks(const stk_block_source *source, int64_t seek_interval)
{
    return list_blocks(source, seek_interval, NULL);
}

/* A selection. */

typedef struct stk_stored_sample stored_sample;

static int compare_stored(const void *one, const void *other)
{
    const stored_sample *a = one, *b = other;

    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static stk_status sort_selection(stk_blocks *blocks, const int64_t *selected, int64_t count)
{
    const stk_block_source *source = &blocks->source;
    int64_t *positions = NULL;

    STK_TRY(STK_NEW(blocks->selected, count));
    if (source->stored_index)
        STK_TRY(STK_NEW(positions, source->length));
    for (int64_t i = 0; positions && i < source->length; i++)
        positions[source->stored_index(source->state, i)] = i;
    for (int64_t i = 0; i < count; i++)
        blocks->selected[i] = (stored_sample){positions ? positions[selected[i]] : selected[i], i};
    stk_free(positions);
    qsort(blocks->selected, (size_t)count, sizeof(stored_sample), compare_stored);
    return STK_OK;
}

/* Counts the blocks' starts in selected samples, and leaves out the blocks that have none. A run
 * gets shorter, so that it spans about as many bytes. */
static void narrow_to_selection(stk_blocks *blocks, int64_t count)
{
    const double kept = fmin((double)count / (double)blocks->source.length, 1);
    int64_t filled = 0;

    for (int64_t block = 0, sample = 0; block < blocks->count; block++) {
        const int64_t first = sample;
        while (sample < count && blocks->selected[sample].position < blocks->starts[block + 1])
            sample++;
        if (sample > first)
            blocks->starts[filled++] = first;
    }
    blocks->count = filled;
    blocks->starts[filled] = count;
    blocks->run_length =
        (int64_t)ceil(kept * (double)STK_MIN(blocks->run_length, blocks->source.length));
}

stk_slice stk_stored_slice(const stk_blocks *blocks, stk_slice slice)
{
    const stored_sample *selected = blocks->selected;

    return selected
               ? (stk_slice){selected[slice.begin].position, selected[slice.end - 1].position + 1}
               : slice;
}

static stk_status fill(stk_blocks *blocks, const int64_t *selected, int64_t count)
{
    blocks->count = blocks->stored_count =
        stk_count_blocks(&blocks->source, blocks->shape.seek_interval);
    STK_TRY(STK_NEW(blocks->starts, 3 * (blocks->count + 1)));
    list_blocks(&blocks->source, blocks->shape.seek_interval, blocks->starts);
    blocks->starts[blocks->count] = blocks->source.length;
    blocks->rows[0].starts = blocks->starts + blocks->count + 1;
    blocks->rows[1].starts = blocks->rows[0].starts + blocks->count + 1;
    if (!selected)
        return STK_OK;
    STK_TRY(sort_selection(blocks, selected, count));
    narrow_to_selection(blocks, count);
    return STK_OK;
}

stk_status stk_blocks_create(stk_block_source source, stk_block_shape shape,
                             const int64_t *selected, int64_t count, stk_blocks **made)
{
    stk_blocks *blocks = NULL;

    STK_TRY(STK_NEW(blocks, 1));
    *blocks = (stk_blocks){source, shape, .run_length = shape.run_length};
    const stk_status status = fill(blocks, selected, count);
    if (status == STK_OK)
        *made = blocks;
    else
        stk_blocks_destroy(blocks);
    return status;
}

void stk_blocks_destroy(stk_blocks *blocks)
{
    if (blocks) {
        stk_free(blocks->starts);
        stk_free(blocks->selected);
    }
    stk_free(blocks);
}
