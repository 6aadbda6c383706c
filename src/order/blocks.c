#include "order/blocks.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/random.h"
#include "order/shares.h"

#include <math.h>
#include <string.h>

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

stk_block_shape stk_choose_block_shape(const stk_reader_info *reader, int64_t reader_blocks)
{
    const double bytes = (double)reader->sample_bytes;
    const double whole = (double)reader->epoch_size / (double)reader_blocks;
    const double block = reader->seek_interval ? fmin((double)reader->seek_interval, whole) : whole;
    const double run = reader->run_length ? fmin((double)reader->run_length, block) : block;
    const double reread = reader->seek_interval ? REREAD_BYTES : REREAD_SHARD_BYTES;
    double width = bytes > 0 ? WINDOW_BYTES / (run * bytes) : UNKNOWN_WIDTH;

    if (block >= 2 * run && bytes > 0)
        width = fmin(fmin(width, LONG_BLOCK_WIDTH), reread / (block * bytes));
    return (stk_block_shape){reader->seek_interval,
                             reader->run_length ? reader->run_length : reader->epoch_size,
                             (int64_t)STK_CLAMP(width, LEAST_WIDTH, STK_MAX_WIDTH)};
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

stk_status stk_blocks_create(stk_block_source source, stk_block_shape shape, stk_blocks **made)
{
    const int64_t count = stk_count_blocks(&source, shape.seek_interval);
    stk_blocks *blocks = NULL;

    STK_TRY(STK_NEW(blocks, 1));
    *blocks = (stk_blocks){source, shape, .count = count};
    if (STK_NEW(blocks->starts, 3 * (count + 1)) != STK_OK) {
        stk_free(blocks);
        return STK_ERROR_MEMORY;
    }
    list_blocks(&source, shape.seek_interval, blocks->starts);
    blocks->starts[count] = source.length;
    blocks->rows[0].starts = blocks->starts + count + 1;
    blocks->rows[1].starts = blocks->rows[0].starts + count + 1;
    *made = blocks;
    return STK_OK;
}

void stk_blocks_destroy(stk_blocks *blocks)
{
    if (blocks) {
        stk_free(blocks->starts);
        stk_free(blocks->cuts);
    }
    stk_free(blocks);
}

/* The row. */

typedef struct stk_block_row block_row;

static const int64_t *block_at(const stk_blocks *blocks, uint64_t key, int64_t number)
{
    return &blocks->starts[stk_permute(key, (uint64_t)blocks->count, (uint64_t)number)];
}

static const block_row *row_of(const stk_order *order, int64_t epoch)
{
    stk_blocks *blocks = order->blocks;
    block_row *row = &blocks->rows[epoch % 2];
    const uint64_t key = stk_epoch_key(order->seed, epoch);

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
    const int64_t *block = block_at(blocks, row->key, number), run = blocks->shape.run_length;
    const int64_t skipped = STK_MAX(lane.begin - row->starts[number], 0);
    const int64_t end = block[1] - STK_MAX(row->starts[number + 1] - lane.end, 0);
    const int64_t first_run_start = block[0] + skipped / run * run;

    return (piece){block[0] + skipped, end, first_run_start,
                   STK_MAX((end - first_run_start) / run, 1)};
}

static void find_group(const stk_blocks *blocks, const block_row *row, int64_t lanes, int64_t place,
                       group *g)
{
    const int64_t length = blocks->source.length, width = blocks->shape.width;
    const int64_t own = stk_share_holding(length, lanes, place);
    const stk_slice lane = {stk_share_start(length, lanes, own),
                            stk_share_start(length, lanes, own + 1)};
    const int64_t first = number_of_block_holding(blocks, row, lane.begin);
    const int64_t pieces = number_of_block_holding(blocks, row, lane.end - 1) + 1 - first;
    const int64_t groups = stk_ceil_div(pieces, width);
    const int64_t number =
        stk_share_holding(pieces, groups, number_of_block_holding(blocks, row, place) - first);
    const int64_t begin = first + stk_share_start(pieces, groups, number);
    int64_t runs = 0;

    g->begin = STK_MAX(row->starts[begin], lane.begin);
    g->run_length = blocks->shape.run_length;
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

static void find_window(const stk_blocks *blocks, const block_row *row, int64_t lanes,
                        int64_t place, stk_block_window *window)
{
    int64_t number = 0;
    group g;

    find_group(blocks, row, lanes, place, &g);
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

/* Ranks. */

const stk_cut *stk_cuts_of(const stk_order *order, int64_t epoch, stk_cut *only, int *count)
{
    const stk_blocks *blocks = order->blocks;
    const bool is_resumed = blocks->cut_count > 0 && blocks->cut_epoch == epoch;

    *only = (stk_cut){0, order->world_size};
    *count = is_resumed ? blocks->cut_count : 1;
    return is_resumed ? blocks->cuts : only;
}

static bool can_follow(stk_cut cut, int64_t place)
{
    return cut.world_size > 0 && place >= cut.place && (place - cut.place) % cut.world_size == 0;
}

stk_status stk_blocks_resume(stk_blocks *blocks, const stk_cut *cuts, int count, stk_position at,
                             int world_size)
{
    stk_cut *all = NULL;

    for (int i = 0; i < count; i++)
        if (cuts[0].place != 0 ||
            !can_follow(cuts[i], i + 1 < count ? cuts[i + 1].place : at.place))
            return stk_fail(STK_ERROR_DATA, "ranks that make equal steps cannot be at that place");
    if (count > 0 && cuts[count - 1].place == at.place)
        count--;
    STK_TRY(STK_NEW(all, count + 1));
    memcpy(all, cuts, (size_t)count * sizeof *all);
    if (count == 0 || all[count - 1].world_size != world_size)
        all[count++] = (stk_cut){at.place, world_size};
    stk_free(blocks->cuts);
    blocks->cuts = all;
    blocks->cut_count = count;
    blocks->cut_epoch = at.epoch;
    return STK_OK;
}

/* A rank's share of an epoch, or of its rest. */
typedef struct {
    stk_cut only;
    const stk_cut *cuts;
    int cut_count;
    int64_t length;      /* of the epoch */
    int64_t start, size; /* in what was left at the last cut */
    int64_t done;
} share;

static void find_share(const stk_order *order, stk_position at, share *s)
{
    s->cuts = stk_cuts_of(order, at.epoch, &s->only, &s->cut_count);
    s->length = order->blocks->source.length;
    const int64_t cut = s->cuts[s->cut_count - 1].place, left = STK_MAX(s->length - cut, 0);
    s->start = stk_share_start(left, order->world_size, order->rank);
    s->size = stk_share_start(left, order->world_size, order->rank + 1) - s->start;
    s->done = (at.place - cut) / order->world_size;
}

/* Where a sample of the share is in the row, and up to where the share goes on there. Each rank
 * before a cut did equally many, so what they left are equal shares of the rest again. */
static stk_slice find_in_row(const share *s, int64_t number)
{
    stk_slice at = {s->start + number, s->start + s->size};

    for (const stk_cut *cut = s->cuts + s->cut_count - 1; cut > s->cuts; cut--) {
        const int64_t left = s->length - cut->place, ranks = cut[-1].world_size;
        const int64_t rank = stk_share_holding(left, ranks, at.begin);
        const int64_t done = (rank + 1) * ((cut->place - cut[-1].place) / ranks);
        at.end = STK_MIN(at.end, stk_share_start(left, ranks, rank + 1)) + done;
        at.begin += done;
    }
    return at;
}

bool stk_next_window(const stk_order *order, stk_position *at, stk_block_window *window)
{
    share s;

    find_share(order, *at, &s);
    if (s.done >= s.size || stk_count_steps(order, s.length - s.cuts[s.cut_count - 1].place) == 0)
        return false;
    const stk_slice ahead = find_in_row(&s, s.done);
    find_window(order->blocks, row_of(order, at->epoch), s.cuts->world_size, ahead.begin, window);
    at->place += (STK_MIN(ahead.end, window->end) - ahead.begin) * order->world_size;
    return true;
}

/* Steps. */

static int64_t index_at(const stk_block_source *source, int64_t position)
{
    return source->stored_index ? source->stored_index(source->state, position) : position;
}

static stk_pick pick_at(const stk_order *order, int64_t epoch, int64_t lanes, int64_t place)
{
    stk_blocks *blocks = order->blocks;
    stk_block_window *window = &blocks->window;
    const block_row *row = row_of(order, epoch);
    const uint64_t key = row->key + (uint64_t)lanes;

    if (blocks->window_key != key || place < window->begin || place >= window->end)
        find_window(blocks, row, lanes, place, window);
    blocks->window_key = key;
    int64_t offset = (int64_t)stk_permute(stk_derive_key(row->key, (uint64_t)window->begin),
                                          (uint64_t)(window->end - window->begin),
                                          (uint64_t)(place - window->begin));
    const stk_slice *slice = window->slices;
    for (; offset >= slice->end - slice->begin; slice++)
        offset -= slice->end - slice->begin;
    const int64_t index = index_at(&blocks->source, slice->begin + offset);
    stk_pick pick = stk_pick_index(order, index, (stk_position){epoch, index});
    const stk_slice *next = slice + 1 < window->slices + window->count ? slice + 1 : window->slices;
    if (next != slice)
        pick.near = 1 + index_at(&blocks->source, next->begin + offset % (next->end - next->begin));
    return pick;
}

int stk_block_step(const stk_order *order, stk_position *at, stk_pick *picks)
{
    share s;

    find_share(order, *at, &s);
    if (stk_count_steps(order, s.length - at->place) == 0)
        return 0;
    const int64_t own =
        order->last_batch == STK_LAST_BATCH_PAD ? order->batch_size : s.size - s.done;
    const int count = (int)STK_CLAMP(own, 1, order->batch_size);
    for (int i = 0; i < count; i++) {
        const int64_t excess = s.done + i - s.size; /* Repeats go back from the end. */
        const int64_t number = excess < 0 ? s.done + i : s.size ? s.size - 1 - excess % s.size : 0;
        picks[i] = pick_at(order, at->epoch, s.cuts->world_size, find_in_row(&s, number).begin);
        if (excess >= 0) {
            const int64_t place = s.length + excess * order->world_size + order->rank;
            picks[i] = stk_pick_index(order, picks[i].index, (stk_position){at->epoch, place});
            picks[i].valid = false;
        }
    }
    at->place += (int64_t)order->batch_size * order->world_size;
    return count;
}
