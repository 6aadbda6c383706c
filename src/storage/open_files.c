#include "storage/open_files.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/hash.h"
#include "os/quota.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    uint64_t hash; /* of the path */
    bool is_spare; /* another handle of the file is kept too */
    stk_file file;
    char path[];
} kept_file;

int stk_open_file_budget(void)
{
    return (int)STK_CLAMP(stk_max_open_files() / 16, 1, STK_MAX_IDLE);
}

void stk_open_files_init(stk_open_files *files, const stk_storage *storage)
{
    *files = (stk_open_files){storage, PTHREAD_MUTEX_INITIALIZER,
                              .idle.capacity = stk_open_file_budget()};
}

static void close_file(kept_file *kept)
{
    if (kept)
        stk_file_close(&kept->file);
    stk_free(kept);
}

void stk_open_files_destroy(stk_open_files *files)
{
    while (files->idle.count > 0)
        close_file(files->idle.at[--files->idle.count]);
    pthread_mutex_destroy(&files->lock);
}

static bool is_of(const kept_file *kept, const char *path, uint64_t hash)
{
    return kept->hash == hash && strcmp(kept->path, path) == 0;
}

/* Gives NULL if the file has no idle handle. */
static kept_file *begin_read(stk_open_files *files, const char *path, uint64_t hash)
{
    kept_file *kept = NULL;

    pthread_mutex_lock(&files->lock);
    files->readers++;
    for (int at = files->idle.count - 1; at >= 0 && !kept; at--)
        if (is_of(files->idle.at[at], path, hash))
            kept = stk_idle_take(&files->idle, at);
    pthread_mutex_unlock(&files->lock);
    return kept;
}

/* Spare handles serve threads that read one file at once, so the last reader closes them. */
static void end_read(stk_open_files *files)
{
    kept_file *spares[STK_MAX_IDLE];
    int count = 0;

    pthread_mutex_lock(&files->lock);
    if (--files->readers == 0)
        for (int at = files->idle.count - 1; at >= 0; at--)
            if (((kept_file *)files->idle.at[at])->is_spare)
                spares[count++] = stk_idle_take(&files->idle, at);
    pthread_mutex_unlock(&files->lock);
    while (count > 0)
        close_file(spares[--count]);
}

static void put_back(stk_open_files *files, kept_file *kept)
{
    pthread_mutex_lock(&files->lock);
    kept->is_spare = false;
    /* If the list is full, its first is about to go. */
    for (int at = files->idle.count == files->idle.capacity; at < files->idle.count; at++) {
        const kept_file *other = files->idle.at[at];
        kept->is_spare |= is_of(other, kept->path, kept->hash) && !other->is_spare;
    }
    kept_file *evicted = stk_idle_put(&files->idle, kept);
    pthread_mutex_unlock(&files->lock);
    close_file(evicted);
}

static stk_status open_unchanged(const stk_storage *storage, const char *path, int64_t size,
                                 kept_file **out)
{
    kept_file *kept = stk_calloc(1, sizeof *kept + strlen(path) + 1);

    if (!kept)
        return STK_ERROR_MEMORY;
    stpcpy(kept->path, path);
    kept->hash = stk_hash_text(STK_EMPTY_HASH, path);
    stk_status status = stk_file_open(&kept->file, storage, kept->path);
    if (status == STK_OK && kept->file.size != size) {
        stk_file_close(&kept->file);
        status = stk_fail(STK_ERROR_DATA,
                          "\"%s\" has changed since the pipeline was built: it ends at offset "
                          "%" PRId64 " instead of %" PRId64,
                          path, kept->file.size, size);
    }
    if (status == STK_OK)
        *out = kept;
    else
        stk_free(kept);
    return status;
}

/* A handle that has failed is not kept. */
static stk_status read_and_keep(stk_open_files *files, kept_file *kept, int64_t offset, void *to,
                                int64_t bytes)
{
    const stk_status status = stk_file_read(&kept->file, offset, to, bytes);

    if (status == STK_OK)
        put_back(files, kept);
    else
        close_file(kept);
    return status;
}

/* If an old handle fails for good, the file may have been replaced by a copy. */
static bool may_be_replaced(stk_status status)
{
    return status == STK_ERROR_IO &&
           !(stk_last_error_info()->flags & (STK_RETRYABLE | STK_CHANGED));
}

stk_status stk_open_files_read(stk_open_files *files, const char *path, int64_t size,
                               int64_t offset, void *to, int64_t bytes)
{
    kept_file *kept = begin_read(files, path, stk_hash_text(STK_EMPTY_HASH, path));
    stk_status status = kept ? read_and_keep(files, kept, offset, to, bytes) : STK_OK;

    if (!kept || may_be_replaced(status)) {
        status = open_unchanged(files->storage, path, size, &kept);
        if (status == STK_OK)
            status = read_and_keep(files, kept, offset, to, bytes);
    }
    end_read(files);
    return status;
}
