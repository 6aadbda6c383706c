#include "order/blocks.h"

#include "base/arith.h"
#include "base/random.h"
#include "order/shares.h"

#include <string.h>

/* The row. */

typedef struct stk_block_row block_row;

static const int64_t *block_at(const stk_blocks *blocks, uint64_t key, int64_t number)
{
    return &blocks->starts[stk_permute(key, (uint64_t)blocks->count, (uint64_t)number)];
}

/* `rows[0]` is the one that was used last. */
static const block_row *row_of(stk_blocks *blocks, uint64_t key)
{
    block_row *row = blocks->rows;

    if (row->key != key) {
        const block_row other = row[1];
        row[1] = row[0];
        row[0] = other;
    }
    if (row->key == key && row->starts[blocks->count] > 0)
        return row;
    row->key = key;
    for (int64_t i = 0; i < blocks->count; i++) {
        const int64_t *block = block_at(blocks, key, i);
        row->starts[i + 1] = row->starts[i] + block[1] - block[0];
    }
    return row;
}

static int64_t number_of_block_holding(const stk_blocks *blocks, const block_row *row,
                                       int64_t place)
{
    int64_t number = 0;

    for (int64_t left = blocks->count; left > 1; left -= left / 2)
        if (row->starts[number + left / 2] <= place)
            number += left / 2;
    return number;
}

/* Windows. */

/* What a lane has of one block. Its runs count from the block's start. */
typedef struct {
    int64_t begin, end; /* in storage */
    int64_t first_run_start, runs;
} piece;

/* The pieces that are read side by side. */
typedef struct {
    int64_t begin; /* in the row */
    int64_t run_length, windows;
    int count;
    piece pieces[STK_MAX_WIDTH];
} group;

static piece piece_of(const stk_blocks *blocks, const block_row *row, int64_t number,
                      stk_slice lane)
{
    const int64_t *block = block_at(blocks, row->key, number), run = blocks->run_length;
    const int64_t skipped = STK_MAX(lane.begin - row->starts[number], 0);
    const int64_t end = block[1] - STK_MAX(row->starts[number + 1] - lane.end, 0);
    const int64_t first_run_start = block[0] + skipped / run * run;

    return (piece){block[0] + skipped, end, first_run_start,
                   STK_MAX((end - first_run_start) / run, 1)};
}

static void find_group(const stk_blocks *blocks, const block_row *row, stk_slice lane,
                       int64_t place, group *g)
{
    const int64_t width = blocks->shape.width;
    const int64_t first = number_of_block_holding(blocks, row, lane.begin);
    const int64_t pieces = number_of_block_holding(blocks, row, lane.end - 1) + 1 - first;
    const int64_t groups = stk_ceil_div(pieces, width);
    const int64_t number =
        stk_share_holding(pieces, groups, number_of_block_holding(blocks, row, place) - first);
    const int64_t begin = first + stk_share_start(pieces, groups, number);
    int64_t runs = 0;

    g->begin = STK_MAX(row->starts[begin], lane.begin);
    g->run_length = blocks->run_length;
    g->count = (int)(first + stk_share_start(pieces, groups, number + 1) - begin);
    for (int i = 0; i < g->count; i++) {
        g->pieces[i] = piece_of(blocks, row, begin + i, lane);
        runs += g->pieces[i].runs;
    }
    g->windows = stk_ceil_div(runs, width);
}

/* How far a piece has been read when a window begins. All of a group's end together. */
static int64_t position_at(const group *g, const piece *p, int64_t window)
{
    const int64_t runs = stk_share_start(p->runs, g->windows, window);

    return runs == p->runs ? p->end : STK_MAX(p->first_run_start + runs * g->run_length, p->begin);
}

static int64_t window_start(const group *g, int64_t window)
{
    int64_t start = g->begin;

    for (const piece *p = g->pieces; p < g->pieces + g->count; p++)
        start += position_at(g, p, window) - p->begin;
    return start;
}

void stk_find_window(stk_blocks *blocks, stk_lane lane, int64_t place, stk_block_window *window)
{
    int64_t number = 0;
    group g;

    find_group(blocks, row_of(blocks, lane.row_key), lane.places, place, &g);
    for (int64_t left = g.windows; left > 1; left -= left / 2)
        if (window_start(&g, number + left / 2) <= place)
            number += left / 2;
    window->begin = window_start(&g, number);
    window->end = window_start(&g, number + 1);
    window->count = 0;
    for (const piece *p = g.pieces; p < g.pieces + g.count; p++) {
        const stk_slice slice = {position_at(&g, p, number), position_at(&g, p, number + 1)};
        if (slice.begin < slice.end)
            window->slices[window->count++] = slice;
    }
}

/* Samples. */

static int64_t number_at(const stk_blocks *blocks, int64_t position)
{
    const stk_block_source *source = &blocks->source;

    if (blocks->selected)
        return blocks->selected[position].number;
    return source->stored_index ? source->stored_index(source->state, position) : position;
}

static int64_t number_in_window(const stk_blocks *blocks, int64_t offset)
{
    const stk_slice *slice = blocks->window.slices;

    for (; offset >= slice->end - slice->begin; slice++)
        offset -= slice->end - slice->begin;
    return number_at(blocks, slice->begin + offset);
}

int64_t stk_block_sample(stk_blocks *blocks, stk_lane lane, int64_t place)
{
    stk_block_window *window = &blocks->window;

    if (memcmp(&blocks->window_lane, &lane, sizeof lane) != 0 || place < window->begin ||
        place >= window->end)
        stk_find_window(blocks, lane, place, window);
    blocks->window_lane = lane;
    blocks->offset = (int64_t)stk_permute(stk_derive_key(lane.window_key, (uint64_t)window->begin),
                                          (uint64_t)(window->end - window->begin),
                                          (uint64_t)(place - window->begin));
    return number_in_window(blocks, blocks->offset);
}

int64_t stk_block_neighbour(const stk_blocks *blocks, int64_t distance)
{
    const int64_t length = blocks->window.end - blocks->window.begin;

    return number_in_window(blocks, (blocks->offset + distance) % length);
}
