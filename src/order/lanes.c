/* Under blocks, each rank goes through its own lane of the epoch. When the world size changes in
 * mid-epoch, what is left of the lanes is laid in a row and cut again. */
#include "base/arith.h"
#include "order/shares.h"
#include "order/steps.h"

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
    s->length = order->length;
    const int64_t cut = s->cuts[s->cut_count - 1].place, left = STK_MAX(s->length - cut, 0);
    s->start = stk_share_start(left, order->world_size, order->rank);
    s->size = stk_share_start(left, order->world_size, order->rank + 1) - s->start;
    s->done = (at.place - cut) / order->world_size;
}

/* Where a sample of the share is in the epoch, and up to where the share goes on there. Each rank
 * before a cut did equally many, so what they left are equal shares of the rest again. */
static stk_slice find_in_epoch(const share *s, int64_t number)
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

int stk_lane_step(const stk_order *order, stk_position *at, stk_pick *picks)
{
    share s;

    find_share(order, *at, &s);
    const int64_t own =
        order->last_batch == STK_LAST_BATCH_PAD ? order->batch_size : s.size - s.done;
    const int count = (int)STK_CLAMP(own, 1, order->batch_size);
    for (int i = 0; i < count; i++) {
        const int64_t excess = s.done + i - s.size; /* Repeats go back from the end. */
        const int64_t number = excess < 0 ? s.done + i : s.size ? s.size - 1 - excess % s.size : 0;
        picks[i] = stk_pick_at(order, (stk_position){at->epoch, find_in_epoch(&s, number).begin});
        if (excess >= 0)
            picks[i] =
                stk_repeat(order, picks[i], at->epoch, excess * order->world_size + order->rank);
    }
    at->place += (int64_t)order->batch_size * order->world_size;
    return count;
}

bool stk_next_lane_window(const stk_order *order, int source, stk_position *at,
                          stk_block_window *window)
{
    share s;

    find_share(order, *at, &s);
    if (stk_count_steps(order, s.length - s.cuts[s.cut_count - 1].place) == 0)
        return false;
    while (s.done < s.size) {
        const stk_slice ahead = find_in_epoch(&s, s.done);
        const stk_slice places =
            stk_window_after(order, source, (stk_position){at->epoch, ahead.begin}, window);
        const int64_t passed = STK_MIN(ahead.end, places.end) - ahead.begin;
        s.done += passed;
        at->place += passed * order->world_size;
        if (places.begin < ahead.end)
            return true;
    }
    return false;
}
