/* Locks on pages. Each is a byte of the lock file, far past its end, at a place given by the key.
 */
#include "base/arith.h"
#include "os/file_lock.h"
#include "storage/cache/internal.h"

#include <errno.h>

bool stk_cache_try_lock(stk_cache *cache, stk_cache_key key, int64_t offset, int64_t bytes,
                        stk_cache_lock *lock)
{
    const int64_t base = STK_CACHE_PAGE_LOCKS + (int64_t)((key.high ^ key.low) >> 2);
    const int64_t first = offset / STK_CACHE_PAGE;
    const int64_t last = (offset + STK_CLAMP(bytes - 1, 0, INT64_MAX - offset)) / STK_CACHE_PAGE;

    lock->descriptor = cache ? stk_cache_open_lock_file(cache) : -1;
    if (lock->descriptor < 0 ||
        stk_try_lock_range(lock->descriptor, base + first, last - first + 1) != EAGAIN)
        return true;
    stk_cache_unlock(lock);
    return false;
}

void stk_cache_unlock(stk_cache_lock *lock)
{
    stk_lock_file_close(lock->descriptor);
    lock->descriptor = -1;
}
