/* A store in a mapped file. The file only grows, and has its blocks before they are touched. */
#include "base/address.h"
#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "codecs/index/internal.h"
#include "os/mapped_file.h"
#include "os/quota.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { GROWTH = 16 << 10 };

size_t stk_index_file_size(const stk_index_store *store)
{
    struct stat file;

    return fstat(store->descriptor, &file) == 0 ? (size_t)file.st_size : 0;
}

bool stk_index_grow_file(stk_index_store *store, size_t start, size_t end)
{
    if (end <= stk_index_file_size(store))
        return true;
    const size_t size = STK_MAX(end, STK_MIN(stk_align_up(end, GROWTH), store->budget));
    /* To pass `ulimit -f` would raise SIGXFSZ. */
    if ((int64_t)size <= stk_max_file_bytes() &&
        posix_fallocate(store->descriptor, (off_t)start, (off_t)(size - start)) == 0)
        return true;
    stk_index_report(store, "has no room on the disk; files that it lacks are decoded without it");
    return false;
}

static void close_file(stk_index_store *store)
{
    if (store->header)
        stk_unmap_file(store->header);
    if (store->descriptor >= 0)
        close(store->descriptor);
    store->header = NULL;
    store->descriptor = -1;
}

/* A full disk is to cost speed, not the run. Reports it if that is what `errno` says. */
static bool report_if_disk_full(stk_index_store *store)
{
    if (errno != ENOSPC && errno != EDQUOT)
        return false;
    stk_index_report(store, "has no room on the disk; decoding goes on without it");
    return true;
}

static int open_retrying(const char *path, int flags)
{
    return (int)TEMP_FAILURE_RETRY(open(path, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0666));
}

static stk_status open_descriptor(stk_index_store *store)
{
    struct stat file;

    store->descriptor = open_retrying(store->path, O_RDWR | O_CREAT);
    store->writable = store->descriptor >= 0;
    const int why = errno;
    if (!store->writable)
        store->descriptor = open_retrying(store->path, O_RDONLY);
    if (store->descriptor < 0) {
        errno = why;
        return report_if_disk_full(store) ? STK_OK
                                          : stk_fail_errno("cannot open '%s'", store->path);
    }
    if (fstat(store->descriptor, &file) != 0)
        return stk_fail_errno("cannot read '%s'", store->path);
    if (!S_ISREG(file.st_mode))
        return stk_fail(STK_ERROR_ARGUMENT, "'%s' is not a regular file", store->path);
    return STK_OK;
}

/* Succeeds without a mapping if the disk is full. */
static stk_status map(stk_index_store *store)
{
    STK_TRY(open_descriptor(store));
    if (store->descriptor < 0 ||
        (store->writable && !stk_index_grow_file(store, 0, sizeof(stk_index_header))))
        return STK_OK;

    const size_t present = stk_index_file_size(store);
    const size_t wanted = STK_CLAMP(present, store->budget, store->max_size);
    store->size = STK_CLAMP(wanted, sizeof(stk_index_header), STK_INDEX_MAX_BYTES);
    store->header = stk_map_file(store->descriptor, store->size, store->writable);
    return store->header ? STK_OK : stk_fail_errno("cannot map '%s'", store->path);
}

/* Others may have it mapped, so it is not emptied in place. One of them may have been first. */
static bool remove_file(const stk_index_store *store)
{
    struct stat ours, named;

    if (!store->writable || fstat(store->descriptor, &ours) != 0)
        return false;
    return stat(store->path, &named) != 0 || named.st_ino != ours.st_ino ||
           unlink(store->path) == 0;
}

stk_status stk_index_open_file(stk_index_store *store, const char *folder)
{
    char path[PATH_MAX];

    STK_TRY(stk_refuse_address(folder));
    if (snprintf(path, sizeof path, "%s/jpeg-index-v%d", folder, STK_INDEX_VERSION) >= PATH_MAX)
        return stk_fail(STK_ERROR_ARGUMENT, "the folder's name is too long");
    store->descriptor = -1;
    store->place = STK_JPEG_INDEX_FOLDER;
    store->mark = STK_INDEX_MARK;
    if (!(store->path = stk_strdup(path)))
        return STK_ERROR_MEMORY;
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return report_if_disk_full(store) ? STK_OK
                                          : stk_fail_errno("cannot make the folder '%s'", folder);

    STK_TRY(map(store));
    if (!store->header || stk_index_init_header(store))
        return STK_OK;

    const bool removed = remove_file(store);
    close_file(store);
    stk_index_report(store, removed ? "was damaged, and is started afresh"
                                    : "is damaged and read-only; decoding goes on without it");
    if (removed)
        STK_TRY(map(store));
    if (store->header)
        stk_index_init_header(store);
    return STK_OK;
}

void stk_index_close_file(stk_index_store *store)
{
    close_file(store);
    stk_free(store->path);
}
