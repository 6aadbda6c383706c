/* Lets one process of a machine scan a data set while the others wait. A scan may take hours, so
 * they wait for as long as it gives signs of life, which a suspended process does not. */
#ifndef STK_FORMATS_SHARDS_SCAN_LOCK_H
#define STK_FORMATS_SHARDS_SCAN_LOCK_H

#include "formats/shards/table.h"

typedef struct stk_scan_lock {
    stk_cache *cache;
    stk_cache_lock lock;
    stk_scan_listener listener;
    stk_cache_key heartbeat_key; /* of a record with the time of the last sign */
    int64_t next_beat_ns;
    bool has_beaten;
} stk_scan_lock;

/* Locks the table's `kept_key`, or gives up on that. After a failure there is nothing to unlock. */
stk_status stk_lock_scan(stk_scan_lock *lock, const stk_shard_table *table,
                         stk_scan_listener listener);
/* For the scan. It gives the signs, and passes the progress on. */
stk_scan_listener stk_scan_heartbeat(stk_scan_lock *lock);
void stk_unlock_scan(stk_scan_lock *lock);

#endif
