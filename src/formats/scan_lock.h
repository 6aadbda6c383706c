/* Lets one process of a machine scan a data set while the others wait. A scan may take hours, so
 * they wait for as long as it gives signs of life, which a suspended process does not. */
#ifndef STK_FORMATS_SCAN_LOCK_H
#define STK_FORMATS_SCAN_LOCK_H

#include "storage/cache.h"

#include <stoker/storage.h>

/* Hears, on the calling thread, what fraction is done. If it fails, so does the work. */
typedef struct stk_scan_listener {
    stk_status (*hear)(void *context, double done);
    void *context;
} stk_scan_listener;

typedef struct stk_scan_lock {
    stk_cache *cache;
    stk_cache_lock lock;
    stk_scan_listener listener;
    stk_cache_key heartbeat_key; /* of a record with the time of the last sign */
    int64_t next_beat_ns;
    bool has_beaten;
} stk_scan_lock;

/* Locks the key of the scan's record, or gives up on that. After a failure there is nothing to
 * unlock. */
stk_status stk_lock_scan(stk_scan_lock *lock, const stk_storage *storage, stk_cache_key key,
                         stk_scan_listener listener);
/* For the scan. It gives the signs, and passes the progress on. */
stk_scan_listener stk_scan_heartbeat(stk_scan_lock *lock);
void stk_unlock_scan(stk_scan_lock *lock);

#endif
