#include "caches.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "storage/cache/internal.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

atomic_int cache_warnings;
char cache_warning[1024];

static void note_warning(void *context, const char *message)
{
    (void)context;
    snprintf(cache_warning, sizeof cache_warning, "%s", message);
    cache_warnings++;
}

stk_cache *open_cache(int64_t budget)
{
    static stk_options options;
    stk_cache *cache = NULL;

    options = (stk_options){.warn = note_warning, .cache = temp_folder, .cache_bytes = budget};
    cache_warnings = 0;
    return stk_cache_open(&options, &cache) == STK_OK ? cache : NULL;
}

const char *in_cache(const char *name)
{
    static char path[512];

    snprintf(path, sizeof path, "%s/" STK_CACHE_FOLDER "/%s", temp_folder, name);
    return path;
}

stk_cache_key key_for(int number)
{
    return stk_cache_key_of(&number, sizeof number);
}

stk_cached_object object_of(int number, uint64_t version, int64_t size)
{
    return (stk_cached_object){key_for(number), version, size};
}

static uint8_t byte_of(const stk_cached_object *object, int64_t offset)
{
    const uint64_t seed =
        object->key.low + (object->version << 32) + ((uint64_t)object->size << 40);

    return (uint8_t)(((seed + (uint64_t)offset) * UINT64_C(0x9E3779B97F4A7C15)) >> 56);
}

void store(stk_cache *cache, const stk_cached_object *object, int64_t offset, int64_t bytes)
{
    uint8_t *data = malloc((size_t)bytes);

    for (int64_t i = 0; data && i < bytes; i++)
        data[i] = byte_of(object, offset + i);
    if (data)
        stk_cache_write(cache, object, offset, data, bytes);
    free(data);
}

int64_t load(stk_cache *cache, const stk_cached_object *object, int64_t offset, int64_t bytes)
{
    uint8_t *data = calloc((size_t)bytes, 1);
    int64_t got = data ? stk_cache_read(cache, object, offset, data, bytes) : 0;

    for (int64_t i = 0; i < got; i++)
        if (data[i] != byte_of(object, offset + i))
            got = -1;
    free(data);
    return got;
}

bool has_record(stk_cache *cache, int number, const char *text)
{
    char *found = stk_cache_load_record(cache, key_for(number));
    const bool is_equal = found && text ? strcmp(found, text) == 0 : found == text;

    stk_free(found);
    return is_equal;
}

static int64_t bytes_under(int parent, const char *name)
{
    struct stat facts;

    if (fstatat(parent, name, &facts, AT_SYMLINK_NOFOLLOW) != 0)
        return 0;
    int64_t bytes = STK_MAX(facts.st_size, facts.st_blocks * S_BLKSIZE);
    DIR *folder = S_ISDIR(facts.st_mode) ? fdopendir(openat(parent, name, O_RDONLY)) : NULL;
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        bytes += entry->d_name[0] == '.' ? 0 : bytes_under(dirfd(folder), entry->d_name);
    if (folder)
        closedir(folder);
    return bytes;
}

int64_t bytes_on_disk(void)
{
    return bytes_under(AT_FDCWD, temp_folder);
}
