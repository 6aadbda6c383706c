/* The cache's folder, who may use it, and calls on the files in it. Links in it are not followed.
 */
#include "base/error.h"
#include "os/file_lock.h"
#include "storage/cache/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

bool stk_cache_warn(stk_cache *cache, const char *cause)
{
    if (!atomic_exchange(&cache->has_warned, true))
        stk_warn_pipeline(cache->options,
                          "the disk cache in '%s' cannot keep everything: %s. Reading goes on, and "
                          "what is not kept is fetched again",
                          cache->settings.folder, cause);
    return false;
}

bool stk_cache_warn_errno(stk_cache *cache)
{
    char text[128];

    return stk_cache_warn(cache, strerror_r(errno, text, sizeof text));
}

void stk_cache_close_file(int file)
{
    const int before = errno;

    if (file >= 0)
        close(file);
    errno = before;
}

static int refuse(int file, int error)
{
    stk_cache_close_file(file);
    errno = error;
    return -1;
}

static int open_in(int folder, const char *name, int flags)
{
    return (int)TEMP_FAILURE_RETRY(openat(folder, name, flags | O_CLOEXEC, 0600));
}

/* Makes it if it is missing, and those above it. */
static int open_outer_folder(const char *path)
{
    const int folder = open_in(AT_FDCWD, path, O_PATH | O_DIRECTORY);
    char start[PATH_MAX] = "";

    if (folder >= 0 || errno != ENOENT)
        return folder;
    for (size_t i = 0; path[i]; i++) {
        start[i] = path[i];
        if ((path[i + 1] == '/' || !path[i + 1]) && mkdir(start, 0700) != 0 && errno != EEXIST)
            return -1;
    }
    return open_in(AT_FDCWD, path, O_PATH | O_DIRECTORY);
}

/* Being writable by all, as /tmp is, does not make a folder shared: there, another user may have
 * made ours, to read the data or to change it. */
static int open_inner_folder(stk_cache *cache, int outer)
{
    const mode_t shared = S_ISGID | S_IWGRP;
    struct stat above, facts;

    if (fstat(outer, &above) != 0)
        return -1;
    cache->is_shared = (above.st_mode & shared) == shared;
    const bool is_new = mkdirat(outer, STK_CACHE_FOLDER, cache->is_shared ? 0770 : 0700) == 0;
    if (!is_new && errno != EEXIST)
        return -1;
    const int folder = open_in(outer, STK_CACHE_FOLDER, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    if (folder < 0 || fstat(folder, &facts) != 0)
        return refuse(folder, errno);
    if (!cache->is_shared && facts.st_uid != geteuid() && facts.st_uid != above.st_uid)
        return refuse(folder, EACCES);
    if (is_new && cache->is_shared)
        fchmod(folder, S_ISGID | 0770); /* whatever the umask is */
    return folder;
}

int stk_cache_folder(stk_cache *cache)
{
    int earlier = -1;

    if (cache->folder >= 0)
        return cache->folder;
    const int outer = open_outer_folder(cache->settings.folder);
    const int folder = outer < 0 ? -1 : open_inner_folder(cache, outer);
    stk_cache_close_file(outer);
    if (folder >= 0 && !atomic_compare_exchange_strong(&cache->folder, &earlier, folder))
        close(folder);
    return cache->folder;
}

int stk_cache_open_file(stk_cache *cache, const char *name, int flags)
{
    const int folder = stk_cache_folder(cache);

    return folder < 0 ? -1 : open_in(folder, name, flags | O_NOFOLLOW | O_NONBLOCK);
}

int stk_cache_open_own_file(stk_cache *cache, const char *name, int flags, int64_t *size)
{
    const int file = stk_cache_open_file(cache, name, flags | O_RDWR);
    struct stat facts;

    if (file < 0 || fstat(file, &facts) != 0)
        return refuse(file, errno);
    if (!S_ISREG(facts.st_mode) || facts.st_nlink > 1)
        return refuse(file, EEXIST);
    if (cache->is_shared && !(facts.st_mode & S_IWGRP))
        fchmod(file, 0660);
    if (size)
        *size = facts.st_size;
    return file;
}

static int open_lock_file(void *cache)
{
    return stk_cache_open_own_file(cache, "lock", O_CREAT, NULL);
}

int stk_cache_open_lock_file(stk_cache *cache)
{
    return stk_lock_file_open(open_lock_file, cache);
}

int64_t stk_cache_read_file(int file, void *to, int64_t bytes, int64_t offset)
{
    int64_t done = 0;

    for (ssize_t got = 0; done < bytes; done += got) {
        got = TEMP_FAILURE_RETRY(pread(file, (char *)to + done, bytes - done, offset + done));
        if (got <= 0)
            break;
    }
    return done;
}

bool stk_cache_write_file(int file, const void *data, int64_t bytes, int64_t offset)
{
    for (int64_t done = 0, put = 0; done < bytes; done += put) {
        put = TEMP_FAILURE_RETRY(
            pwrite(file, (const char *)data + done, bytes - done, offset + done));
        if (put <= 0)
            return false;
    }
    return true;
}
