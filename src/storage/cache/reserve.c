/* Taking room from the budget. */
#include "base/arith.h"
#include "os/clock.h"
#include "os/file_lock.h"
#include "os/quota.h"
#include "storage/cache/internal.h"

enum {
    HEADROOM_SHARE = 64, /* Eviction starts when only 1 / this of the capacity is free. */
    MAX_EVICTIONS = 8,   /* for one reservation, whose room other writers may keep taking */
};

typedef enum { RESERVED, FULL, FAILED } outcome;

/* What eviction is sure to free. */
static int64_t largest_cost(int64_t capacity)
{
    return capacity - capacity / STK_CACHE_RECORD_SHARE;
}

/* To pass `ulimit -f` would raise SIGXFSZ. */
int64_t stk_cache_max_file_size(const stk_cache *cache)
{
    const int64_t room = cache->settings.budget - STK_CACHE_OVERHEAD - STK_CACHE_BLOCK;
    const int64_t by_limit = stk_max_file_bytes();

    return STK_MIN(largest_cost(room) - 2 * STK_CACHE_BLOCK, by_limit);
}

void stk_cache_warn_of_size(stk_cache *cache, int64_t size)
{
    if (size > stk_max_file_bytes()) /* A small budget is the user's choice. */
        stk_cache_warn(cache, "files are limited in size (ulimit -f)");
}

static outcome take_room(stk_cache *cache, int64_t bytes, stk_cache_usage *usage,
                         stk_cache_reservation *reservation)
{
    stk_cache_capacity capacity;

    if (!usage->counted_at)
        return FULL;
    if (!stk_cache_measure(cache, usage->bytes, &capacity))
        return FAILED;
    if (bytes > largest_cost(capacity.bytes)) {
        if (capacity.is_by_disk)
            stk_cache_warn(cache, "the disk is full");
        return FAILED;
    }
    const int64_t left = capacity.bytes - usage->bytes - bytes;
    if (left < 0)
        return FULL;
    usage->bytes += bytes;
    usage->ever_added += (uint64_t)bytes;
    reservation->is_nearly_full = left < capacity.bytes / HEADROOM_SHARE;
    return stk_cache_save_usage(cache, reservation->lock, usage) ? RESERVED : FAILED;
}

static outcome try_to_reserve(stk_cache *cache, int64_t bytes, stk_cache_reservation *reservation)
{
    stk_cache_usage usage;

    if ((reservation->lock = stk_cache_lock_usage(cache, &usage)) < 0)
        return FAILED;
    const outcome result = take_room(cache, bytes, &usage, reservation);
    if (result != RESERVED)
        stk_lock_file_close(reservation->lock);
    return result;
}

bool stk_cache_reserve(stk_cache *cache, int64_t bytes, stk_cache_reservation *reservation)
{
    int64_t since_ns = stk_now_ns();

    if (since_ns < cache->paused_until_ns)
        return false;
    for (int evictions = 0; evictions < MAX_EVICTIONS;) {
        const outcome result = try_to_reserve(cache, bytes, reservation);
        if (result != FULL)
            return result == RESERVED;
        const stk_eviction_result eviction = stk_cache_evict(cache, bytes);
        if (eviction == STK_EVICTION_FAILED ||
            (eviction == STK_EVICTION_BUSY && !stk_cache_wait(cache, since_ns)))
            return false;
        if (eviction == STK_EVICTION_DONE) {
            evictions++;
            since_ns = stk_now_ns();
        }
    }
    return false;
}

void stk_cache_release(stk_cache *cache, const stk_cache_reservation *reservation)
{
    stk_lock_file_close(reservation->lock);
    if (reservation->is_nearly_full)
        stk_cache_evict(cache, 0);
}
