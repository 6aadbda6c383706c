/* Records: a checksum, and then the content. */
#include "base/alloc.h"
#include "base/error.h"
#include "storage/cache/internal.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { HEADER = sizeof(uint64_t) };

static uint64_t checksum_of(stk_cache_key key, const void *data, int64_t length)
{
    return stk_cache_key_of(data, (size_t)length).low ^ stk_cache_key_of(&key, sizeof key).low;
}

static char *read_record(int file, stk_cache_key key, int64_t length)
{
    uint64_t checksum = 0;

    stk_keep_error(true);
    char *text = stk_calloc((size_t)length + 1, 1);
    stk_keep_error(false);
    if (text && stk_cache_read_file(file, &checksum, HEADER, 0) == HEADER &&
        stk_cache_read_file(file, text, length, HEADER) == length &&
        checksum == checksum_of(key, text, length)) {
        stk_cache_mark_used(file);
        return text;
    }
    stk_free(text);
    return NULL;
}

void *stk_cache_load_bytes(stk_cache *cache, stk_cache_key key, size_t *bytes)
{
    const stk_cache_name name = stk_cache_record_name(key);
    const int file = cache ? stk_cache_open_file(cache, name.text, O_RDONLY) : -1;
    struct stat facts;
    const bool is_plausible = file >= 0 && fstat(file, &facts) == 0 && facts.st_size >= HEADER &&
                              facts.st_size <= cache->settings.budget;
    char *text = is_plausible ? read_record(file, key, facts.st_size - HEADER) : NULL;

    stk_cache_close_file(file);
    *bytes = text ? (size_t)facts.st_size - HEADER : 0;
    return text;
}

char *stk_cache_load_record(stk_cache *cache, stk_cache_key key)
{
    return stk_cache_load_bytes(cache, key, &(size_t){0});
}

static bool give_name(stk_cache *cache, int file, const char *name)
{
    char path[32];

    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    return linkat(AT_FDCWD, path, cache->folder, name, AT_SYMLINK_FOLLOW) == 0;
}

static bool write_record(stk_cache *cache, const char *name, bool starts_unnamed, uint64_t checksum,
                         const void *data, int64_t bytes)
{
    const int file = starts_unnamed ? stk_cache_open_own_file(cache, ".", O_TMPFILE, NULL)
                                    : stk_cache_open_own_file(cache, name, O_CREAT | O_EXCL, NULL);
    const bool is_written = file >= 0 && stk_cache_write_file(file, &checksum, HEADER, 0) &&
                            stk_cache_write_file(file, data, bytes, HEADER) &&
                            (!starts_unnamed || give_name(cache, file, name));

    stk_cache_close_file(file);
    return is_written;
}

/* Only a file that has a name can replace another. It gets one once it is whole, where the file
 * system allows that. The name is that of an unused key, so it is counted and evicted like any. */
static bool replace_record(stk_cache *cache, stk_cache_key key, const void *data, int64_t bytes)
{
    const stk_cache_name name = stk_cache_record_name(key);
    const stk_cache_name spare = stk_cache_record_name((stk_cache_key){UINT64_MAX, UINT64_MAX});
    const uint64_t checksum = checksum_of(key, data, bytes);

    unlinkat(cache->folder, spare.text, 0);
    if ((write_record(cache, spare.text, true, checksum, data, bytes) ||
         write_record(cache, spare.text, false, checksum, data, bytes)) &&
        renameat(cache->folder, spare.text, cache->folder, name.text) == 0)
        return true;
    stk_cache_warn_errno(cache);
    unlinkat(cache->folder, spare.text, 0);
    return false;
}

void stk_cache_store_bytes(stk_cache *cache, stk_cache_key key, const void *data, size_t bytes)
{
    const int64_t size = HEADER + (int64_t)bytes;
    stk_cache_reservation reservation;
    bool is_stored = false;

    if (!cache)
        return;
    if (size > stk_cache_max_file_size(cache)) {
        stk_cache_warn_of_size(cache, size);
    } else if (stk_cache_reserve(cache, stk_cache_cost(size), &reservation)) {
        is_stored = replace_record(cache, key, data, (int64_t)bytes);
        stk_cache_release(cache, &reservation);
    }
    if (!is_stored)
        stk_cache_remove_record(cache, key); /* The old one is out of date. */
}

void stk_cache_store_record(stk_cache *cache, stk_cache_key key, const char *text)
{
    stk_cache_store_bytes(cache, key, text, strlen(text));
}

void stk_cache_remove_record(stk_cache *cache, stk_cache_key key)
{
    const stk_cache_name name = stk_cache_record_name(key);

    if (cache && stk_cache_folder(cache) >= 0)
        unlinkat(cache->folder, name.text, 0);
}
