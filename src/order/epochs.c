#include "order/epochs.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/random.h"
#include "order/shares.h"

static stk_status make_mixture(stk_order *order, const int64_t *weights)
{
    const stk_sources *sources = order->sources;
    int64_t *lengths = NULL;

    STK_TRY(STK_NEW(lengths, sources->count));
    for (int i = 0; i < sources->count; i++)
        lengths[i] = sources->at[i].length;
    const stk_status status =
        stk_mixture_create(weights ? weights : lengths, sources->count, &order->mixture);
    stk_free(lengths);
    return status;
}

stk_status stk_order_mix(stk_order *order, const int64_t *weights, int64_t length)
{
    STK_TRY(make_mixture(order, weights));
    order->length = length;
    for (int i = 0; i < order->sources->count; i++) {
        if (order->mixture->weights[i] == 0)
            continue;
        if (order->sources->at[i].length == 0)
            return stk_fail(STK_ERROR_ARGUMENT,
                            "`select` leaves no sample of source %d, which has a weight", i);
        order->length += length ? 0 : order->sources->at[i].length;
    }
    STK_TRY(STK_NEW(order->last_keys, order->sources->count));
    STK_TRY(stk_cursor_create(order->mixture, &order->cursors.picks));
    STK_TRY(stk_cursor_create(order->mixture, &order->cursors.windows));
    STK_TRY(stk_cursor_create(order->mixture, &order->cursors.lane_begin));
    return stk_cursor_create(order->mixture, &order->cursors.lane_end);
}

static uint64_t key_of_pass(const stk_order *order, int source, int64_t pass)
{
    struct stk_pass_key *last = &order->last_keys[source];

    if (last->key == 0 || last->seed != order->seed || last->pass != pass) {
        const uint64_t key = stk_epoch_key(order->seed, pass);
        *last = (struct stk_pass_key){
            order->seed, pass, source ? stk_derive_key(key, UINT64_MAX - (uint64_t)source) : key};
    }
    return last->key;
}

/* Under blocks, an epoch is cut into equal lanes, one for each rank that begins it. This gives the
 * part of a source's pass that lies in the lane of `at`. */
static stk_lane lane_of(const stk_order *order, stk_position at, stk_turn turn)
{
    const stk_history *history = order->history;
    const int64_t lanes =
        history && history->epoch == at.epoch ? history->cuts[0].world_size : order->world_size;
    const int64_t own = stk_share_holding(order->length, lanes, at.place);
    const int64_t first = at.epoch * order->length, length = order->sources->at[turn.source].length;
    const int64_t begin = stk_count_turns(order->cursors.lane_begin, turn.source,
                                          first + stk_share_start(order->length, lanes, own));
    const int64_t end = stk_count_turns(order->cursors.lane_end, turn.source,
                                        first + stk_share_start(order->length, lanes, own + 1));
    const int64_t pass = turn.count / length;
    const uint64_t key = key_of_pass(order, turn.source, pass);

    return (stk_lane){
        key, key, {STK_MAX(begin - pass * length, 0), STK_MIN(end - pass * length, length)}};
}

/* Where a sample stands under blocks depends on the world size, so its ticket must not. */
static uint64_t ticket_in_pass(const stk_source *source, int64_t pass, int64_t number)
{
    return stk_ticket_of((stk_position){pass, source->first_index + number});
}

/* Far apart in the window, in case a whole block is damaged. But a reader that seeks slowly may by
 * now have only the sample's own part of it at hand. */
static void add_near_in_window(const stk_blocks *blocks, stk_pick *pick)
{
    const int64_t length = blocks->window.end - blocks->window.begin;

    stk_add_near(pick, stk_block_neighbour(blocks, length / 4));
    stk_add_near(pick, stk_block_neighbour(blocks, length / 2));
    stk_add_near(pick, stk_block_neighbour(blocks, pick->source->seeks_slowly ? 1 : length / 3));
}

static void add_following(stk_pick *pick)
{
    for (int distance = STK_NEAR_SUBSTITUTES; distance > 0; distance--)
        stk_add_near(pick, (pick->number + distance) % pick->source->length);
}

stk_pick stk_pick_at(const stk_order *order, stk_position at)
{
    const stk_turn turn = stk_turn_at(order->cursors.picks, at.epoch * order->length + at.place);
    const stk_source *source = &order->sources->at[turn.source];
    stk_blocks *blocks = order->blocks ? order->blocks[turn.source] : NULL;
    const int64_t pass = turn.count / source->length;
    int64_t number = turn.count % source->length;

    if (blocks)
        number = stk_block_sample(blocks, lane_of(order, at, turn), number);
    else if (order->shuffles)
        number = (int64_t)stk_permute(key_of_pass(order, turn.source, pass),
                                      (uint64_t)source->length, (uint64_t)number);
    stk_pick pick = stk_pick_number(
        source, number, order->blocks ? ticket_in_pass(source, pass, number) : stk_ticket_of(at));
    if (order->buckets) /* Its near substitutes are of its batch. */
        return pick;
    if (blocks)
        add_near_in_window(blocks, &pick);
    else if (source->seeks_slowly)
        add_following(&pick);
    return pick;
}

stk_pick stk_repeat(const stk_order *order, stk_pick pick, int64_t epoch, int64_t excess)
{
    pick.ticket = stk_ticket_of((stk_position){epoch, order->length + excess});
    pick.valid = false;
    pick.planned_index = -1;
    pick.near_count = 0;
    return pick;
}

static stk_pick find_in_pass(const stk_order *order, int64_t epoch, int64_t index)
{
    const int64_t place = order->shuffles && !order->blocks
                              ? (int64_t)stk_unpermute(key_of_pass(order, 0, epoch),
                                                       (uint64_t)order->length, (uint64_t)index)
                              : index;

    return stk_pick_number(order->sources->at, index, stk_ticket_of((stk_position){epoch, place}));
}

bool stk_find_pick(const stk_order *order, int64_t epoch, const stk_source *source, int64_t index,
                   stk_pick *pick)
{
    if (stk_is_one_whole_source(order)) {
        *pick = find_in_pass(order, epoch, index);
        return true;
    }
    for (stk_position at = {epoch, 0}; at.place < order->length; at.place++) {
        *pick = stk_pick_at(order, at);
        if (pick->source == source && pick->index == index)
            return true;
    }
    return false;
}

stk_slice stk_window_after(const stk_order *order, int source, stk_position at,
                           stk_block_window *window)
{
    stk_mixture_cursor *cursor = order->cursors.windows;
    const int64_t first = at.epoch * order->length;
    stk_turn turn = {source, stk_count_turns(cursor, source, first + at.place)};

    at.place = stk_find_turn(cursor, turn) - first;
    if (at.place >= order->length)
        return (stk_slice){order->length, order->length};
    const int64_t offset = turn.count % order->sources->at[source].length;
    stk_find_window(order->blocks[source], lane_of(order, at, turn), offset, window);
    turn.count += window->end - 1 - offset;
    return (stk_slice){at.place, stk_find_turn(cursor, turn) + 1 - first};
}
