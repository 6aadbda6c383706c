/* The count of the bytes in use, which all processes share, and how many there may be. */
#include "base/arith.h"
#include "os/clock.h"
#include "os/file_lock.h"
#include "os/quota.h"
#include "storage/cache/internal.h"

#include <errno.h>
#include <sys/statvfs.h>
#include <time.h>

#define MAX_WAIT_NS INT64_C(5000000000)
#define PAUSE_NS INT64_C(60000000000)
#define MAX_FREE_BYTES (INT64_C(2) << 30)

enum { MIN_SLEEP_NS = 20000, MAX_SLEEP_NS = 5000000, FREE_SHARE = 20 };

typedef struct {
    stk_cache_usage usage;
    uint64_t checksum;
} stored_usage;

/* A process may be suspended while it has a lock. The others then go on without storing. */
bool stk_cache_wait(stk_cache *cache, int64_t since_ns)
{
    const int64_t now = stk_now_ns(), waited = now - since_ns;

    if (waited > MAX_WAIT_NS) {
        cache->paused_until_ns = now + PAUSE_NS;
        return stk_cache_warn(cache, "another process keeps it locked");
    }
    nanosleep(&(struct timespec){.tv_nsec = STK_CLAMP(waited / 4, MIN_SLEEP_NS, MAX_SLEEP_NS)},
              NULL);
    return true;
}

static uint64_t checksum_of(const stk_cache_usage *usage)
{
    return stk_cache_key_of(usage, sizeof *usage).low;
}

/* A count from before the machine started may have missed its last writes. */
static stk_cache_usage read_usage(int lock)
{
    stored_usage stored;

    if (stk_cache_read_file(lock, &stored, sizeof stored, 0) != sizeof stored ||
        stored.checksum != checksum_of(&stored.usage) || stored.usage.counted_at < stk_boot_time())
        return (stk_cache_usage){0};
    return stored.usage;
}

int stk_cache_lock_usage(stk_cache *cache, stk_cache_usage *usage)
{
    const int64_t start = stk_now_ns();
    const int lock = stk_cache_open_lock_file(cache);
    int error = lock < 0 ? errno : stk_try_lock_range(lock, STK_CACHE_USAGE_LOCK, 1);

    while (lock >= 0 && error == EAGAIN && stk_cache_wait(cache, start))
        error = stk_try_lock_range(lock, STK_CACHE_USAGE_LOCK, 1);
    if (!error) {
        *usage = read_usage(lock);
        return lock;
    }
    stk_lock_file_close(lock);
    errno = error;
    stk_cache_warn_errno(cache);
    return -1;
}

bool stk_cache_save_usage(stk_cache *cache, int lock, const stk_cache_usage *usage)
{
    const stored_usage stored = {*usage, checksum_of(usage)};

    errno = EFBIG;
    return (stk_max_file_bytes() >= (int64_t)sizeof stored &&
            stk_cache_write_file(lock, &stored, sizeof stored, 0)) ||
           stk_cache_warn_errno(cache);
}

/* A file with holes may need a block for the list of its extents. */
int64_t stk_cache_cost(int64_t file_size)
{
    return (stk_ceil_div(file_size, STK_CACHE_BLOCK) + (file_size > 2 * STK_CACHE_PAGE)) *
           STK_CACHE_BLOCK;
}

/* How much more the disk can take, and still leave some for others. It may be negative. */
static int64_t spare_bytes(int folder)
{
    struct statvfs disk;

    if (fstatvfs(folder, &disk) != 0 || disk.f_blocks == 0)
        return INT64_MAX;
    const double block = (double)disk.f_frsize;
    const double kept = STK_MIN((double)disk.f_blocks * block / FREE_SHARE, MAX_FREE_BYTES);
    return (int64_t)STK_MIN((double)disk.f_bavail * block - kept, 0x1p62);
}

bool stk_cache_measure(stk_cache *cache, int64_t used, stk_cache_capacity *capacity)
{
    const int64_t spare = spare_bytes(cache->folder);
    struct stat folder;

    if (fstat(cache->folder, &folder) != 0)
        return stk_cache_warn_errno(cache);
    const int64_t allowed = cache->settings.budget - STK_CACHE_OVERHEAD -
                            STK_MAX(folder.st_size, folder.st_blocks * S_BLKSIZE);
    capacity->is_by_disk = spare < allowed - used;
    capacity->bytes = STK_MAX(capacity->is_by_disk ? used + spare : allowed, 0);
    return true;
}
