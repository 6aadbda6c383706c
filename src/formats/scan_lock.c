#include "formats/scan_lock.h"

#include "base/alloc.h"
#include "os/clock.h"
#include "storage/stack.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define POLL_NS INT64_C(50000000)
#define BEAT_NS INT64_C(1000000000)
#define PATIENCE_NS (5 * BEAT_NS)

static stk_status report(const stk_scan_lock *lock, double done)
{
    return lock->listener.hear ? lock->listener.hear(lock->listener.context, done) : STK_OK;
}

static int64_t last_beat(const stk_scan_lock *lock)
{
    char *text = stk_cache_load_record(lock->cache, lock->heartbeat_key);
    const int64_t ns = text ? strtoll(text, NULL, 10) : 0;

    stk_free(text);
    return ns;
}

stk_status stk_lock_scan(stk_scan_lock *lock, const stk_storage *storage, stk_cache_key key,
                         stk_scan_listener listener)
{
    int64_t seen = 0, seen_ns = stk_now_ns();

    *lock = (stk_scan_lock){.cache = stk_storage_cache(storage),
                            .listener = listener,
                            .heartbeat_key = stk_cache_key_of(&key, sizeof key)};
    while (!stk_cache_try_lock(lock->cache, key, 0, 1, &lock->lock)) {
        const int64_t beat = last_beat(lock), now = stk_now_ns();
        if (beat != seen)
            seen_ns = now;
        seen = beat;
        if (now - seen_ns > PATIENCE_NS)
            break;
        STK_TRY(report(lock, 0));
        STK_TRY(stk_backoff_sleep(stk_storage_backoff(storage), now + POLL_NS));
    }
    lock->next_beat_ns = stk_now_ns() + BEAT_NS;
    return STK_OK;
}

static stk_status beat(void *context, double done)
{
    stk_scan_lock *lock = context;
    const int64_t now = stk_now_ns();
    char text[24];

    if (now >= lock->next_beat_ns) {
        snprintf(text, sizeof text, "%" PRId64, now);
        stk_cache_store_record(lock->cache, lock->heartbeat_key, text);
        lock->next_beat_ns = now + BEAT_NS;
        lock->has_beaten = true;
    }
    return report(lock, done);
}

stk_scan_listener stk_scan_heartbeat(stk_scan_lock *lock)
{
    return (stk_scan_listener){beat, lock};
}

void stk_unlock_scan(stk_scan_lock *lock)
{
    if (lock->has_beaten)
        stk_cache_remove_record(lock->cache, lock->heartbeat_key);
    stk_cache_unlock(&lock->lock);
}
