#include "order/pick.h"

#include "base/random.h"

/* Keeps the order's keys apart from those of a pipeline's nodes, which may have the same seed. */
#define ORDER_KEYS (UINT64_MAX - 1)

uint64_t stk_epoch_key(int64_t seed, int64_t epoch)
{
    return stk_derive_key(stk_derive_key((uint64_t)seed, ORDER_KEYS), (uint64_t)epoch);
}

/* The next that fits, in a permutation that is the ticket's own. */
static int64_t walk_on(int64_t seed, stk_pick *pick)
{
    const uint64_t key = stk_derive_key(stk_epoch_key(seed, -1), pick->ticket);
    const uint64_t length = (uint64_t)pick->source->length;

    for (uint64_t at = stk_unpermute(key, length, (uint64_t)pick->number) + 1;; at++) {
        const int64_t number = (int64_t)stk_permute(key, length, at % length);
        if (++pick->walked >= pick->source->length ||
            stk_bucket_of(pick->source, number) == pick->bucket)
            return number;
    }
}

stk_pick stk_substitute_for(int64_t seed, stk_pick bad)
{
    bad.number = bad.near_count > 0 ? bad.near[--bad.near_count] : walk_on(seed, &bad);
    bad.index = stk_index_of(bad.source, bad.number);
    bad.valid = false;
    return bad;
}
