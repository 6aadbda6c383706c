/* Making room: the files are counted anew, and a batch of the least recently used is deleted.
 *
 * One thread of the machine does that at a time. It starts before the cache is quite full and holds
 * the count's lock only for moments, so the others go on writing. A reader keeps what it has open.
 */
#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "os/file_lock.h"
#include "storage/cache/internal.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    BATCH_SHARE = 16,         /* It goes on until 1 / this of the capacity is free. */
    CREDIT_BYTES = 16 << 20,  /* Other writers get the room in steps of this. */
    MAX_CANDIDATES = 1 << 19, /* Of more files, only the older ones are listed. */
};

typedef struct {
    stk_cache_name name;
    int64_t used_at_ns, cost;
} candidate;

typedef struct {
    candidate *oldest;
    size_t count, capacity;
    int64_t bytes, record_bytes; /* of all files */
} survey;

static int by_last_use(const void *left, const void *right)
{
    const candidate *a = left, *b = right;

    return (a->used_at_ns > b->used_at_ns) - (a->used_at_ns < b->used_at_ns);
}

static void sort_candidates(survey *files)
{
    if (files->count > 0)
        qsort(files->oldest, files->count, sizeof *files->oldest, by_last_use);
}

void stk_cache_mark_used(int file)
{
    futimens(file, NULL);
}

static int64_t last_use(const struct stat *facts)
{
    return (int64_t)((uint64_t)facts->st_mtim.tv_sec * 1000000000 + facts->st_mtim.tv_nsec);
}

static bool add_file(int folder, const char *name, survey *files)
{
    const stk_cache_file_kind kind = stk_cache_kind_of(name);
    struct stat facts;

    if (kind == STK_CACHE_FOREIGN)
        return true;
    if (fstatat(folder, name, &facts, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT;
    if (!S_ISREG(facts.st_mode))
        return true;
    if (files->count == MAX_CANDIDATES) {
        sort_candidates(files);
        files->count /= 2;
    }
    if (STK_RESERVE(files->oldest, files->capacity, files->count + 1) != STK_OK)
        return false;
    candidate *file = &files->oldest[files->count++];
    strcpy(file->name.text, name);
    file->used_at_ns = last_use(&facts);
    file->cost = STK_MAX(stk_cache_cost(facts.st_size), facts.st_blocks * S_BLKSIZE);
    files->bytes += file->cost;
    files->record_bytes += kind == STK_CACHE_RECORD ? file->cost : 0;
    return true;
}

static bool add_files(DIR *listing, survey *files)
{
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry)
            return errno == 0;
        if (!add_file(dirfd(listing), entry->d_name, files))
            return false;
    }
}

static bool list_files(stk_cache *cache, survey *files)
{
    const int folder = stk_cache_open_file(cache, ".", O_RDONLY | O_DIRECTORY);
    DIR *listing = folder < 0 ? NULL : fdopendir(folder);

    stk_keep_error(true);
    const bool is_whole = listing && add_files(listing, files);
    stk_keep_error(false);
    if (!is_whole)
        stk_cache_warn_errno(cache);
    if (listing)
        closedir(listing);
    else
        stk_cache_close_file(folder);
    return is_whole;
}

/* What was added during the listing may have been missed by it, and so is counted on top. */
static bool recount(stk_cache *cache, survey *files, int64_t *used)
{
    stk_cache_usage before, usage;
    int lock = stk_cache_lock_usage(cache, &before);

    stk_lock_file_close(lock);
    if (lock < 0 || !list_files(cache, files) || (lock = stk_cache_lock_usage(cache, &usage)) < 0)
        return false;
    *used = usage.bytes = files->bytes + (int64_t)(usage.ever_added - before.ever_added);
    const bool is_same_count = usage.counted_at == before.counted_at;
    usage.counted_at = time(NULL);
    const bool is_saved = is_same_count ? stk_cache_save_usage(cache, lock, &usage)
                                        : stk_cache_warn(cache, "its lock file was changed");
    stk_lock_file_close(lock);
    return is_saved;
}

static bool credit(stk_cache *cache, int64_t bytes)
{
    stk_cache_usage usage = {0};
    const int lock = stk_cache_lock_usage(cache, &usage);

    usage.bytes -= bytes;
    const bool is_saved = lock >= 0 && stk_cache_save_usage(cache, lock, &usage);
    stk_lock_file_close(lock);
    return is_saved;
}

static bool is_still_unused(int folder, const candidate *file)
{
    struct stat facts;

    return fstatat(folder, file->name.text, &facts, AT_SYMLINK_NOFOLLOW) == 0 &&
           last_use(&facts) == file->used_at_ns;
}

static bool delete_oldest(stk_cache *cache, survey *files, int64_t excess, int64_t record_share)
{
    int64_t freed = 0;

    sort_candidates(files);
    for (size_t i = 0; i < files->count && excess > 0; i++) {
        const candidate *file = &files->oldest[i];
        const bool is_record = stk_cache_kind_of(file->name.text) == STK_CACHE_RECORD;
        if ((is_record && files->record_bytes <= record_share) ||
            !is_still_unused(cache->folder, file))
            continue;
        if (unlinkat(cache->folder, file->name.text, 0) != 0 && errno != ENOENT)
            return stk_cache_warn_errno(cache);
        files->record_bytes -= is_record ? file->cost : 0;
        excess -= file->cost;
        freed += file->cost;
        if (freed < CREDIT_BYTES)
            continue;
        if (!credit(cache, freed))
            return false;
        freed = 0;
    }
    return credit(cache, freed);
}

static bool make_room(stk_cache *cache, int64_t wanted, survey *files)
{
    stk_cache_capacity capacity;
    int64_t used = 0;

    if (!recount(cache, files, &used) || !stk_cache_measure(cache, used, &capacity))
        return false;
    const int64_t excess = used + STK_MAX(capacity.bytes / BATCH_SHARE, wanted) - capacity.bytes;
    if (excess > 0 && capacity.is_by_disk)
        stk_cache_warn(cache, "the disk is full");
    return excess <= 0 ||
           delete_oldest(cache, files, excess, capacity.bytes / STK_CACHE_RECORD_SHARE);
}

stk_eviction_result stk_cache_evict(stk_cache *cache, int64_t wanted)
{
    const int lock = stk_cache_open_lock_file(cache);
    const int error = lock < 0 ? errno : stk_try_lock_range(lock, STK_CACHE_EVICTION_LOCK, 1);
    survey files = {0};
    const bool is_done = !error && make_room(cache, wanted, &files);

    stk_lock_file_close(lock);
    stk_free(files.oldest);
    if (error == EAGAIN)
        return STK_EVICTION_BUSY;
    if (error) {
        errno = error;
        stk_cache_warn_errno(cache);
    }
    return is_done ? STK_EVICTION_DONE : STK_EVICTION_FAILED;
}
