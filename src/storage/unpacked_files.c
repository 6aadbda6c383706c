#include "storage/unpacked_files.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "storage/open_files.h"
#include "storage/retry.h"
#include "storage/unpacker.h"

enum { MAX_UNPACKERS = 80 }; /* two windows of the block order, and some to spare */

typedef struct {
    const char *path;
    int64_t position;
    stk_unpacker *unpacker; /* NULL at the end, or at damage */
    const stk_error *damage;
} cursor;

void stk_unpacked_files_init(stk_unpacked_files *files, const stk_storage *storage)
{
    *files = (stk_unpacked_files){storage, PTHREAD_MUTEX_INITIALIZER,
                                  .idle.capacity = STK_MIN(stk_open_file_budget(), MAX_UNPACKERS)};
}

static void close_cursor(cursor *c)
{
    if (c && c->unpacker)
        stk_unpacker_close(c->unpacker);
    if (c)
        stk_error_free(c->damage);
    stk_free(c);
}

void stk_unpacked_files_destroy(stk_unpacked_files *files)
{
    while (files->idle.count > 0)
        close_cursor(files->idle.at[--files->idle.count]);
    pthread_mutex_destroy(&files->lock);
}

/* The one that has come furthest without passing `offset`, or NULL. */
static cursor *take_nearest(stk_unpacked_files *files, const char *path, int64_t offset)
{
    int64_t furthest = -1;
    int best = -1;

    pthread_mutex_lock(&files->lock);
    for (int at = 0; at < files->idle.count; at++) {
        const cursor *c = files->idle.at[at];
        if (c->path == path && c->position <= offset && c->position > furthest) {
            furthest = c->position;
            best = at;
        }
    }
    cursor *c = best < 0 ? NULL : stk_idle_take(&files->idle, best);
    pthread_mutex_unlock(&files->lock);
    return c;
}

static void put_back(stk_unpacked_files *files, cursor *c)
{
    pthread_mutex_lock(&files->lock);
    cursor *evicted = stk_idle_put(&files->idle, c);
    pthread_mutex_unlock(&files->lock);
    close_cursor(evicted);
}

static stk_status read_on(cursor *c, void *to, int64_t bytes, int64_t *got)
{
    *got = 0;
    if (!c->unpacker)
        return STK_OK;
    const stk_status status = stk_unpacker_read(c->unpacker, to, bytes, got);
    if (status != STK_OK && status != STK_ERROR_DATA)
        return status;
    if (status != STK_OK)
        c->damage = stk_error_save(status);
    c->position += *got;
    if (c->damage || *got < bytes) {
        stk_unpacker_close(c->unpacker);
        c->unpacker = NULL;
    }
    return STK_OK;
}

static stk_status read_at(const stk_storage *storage, cursor *c, int64_t offset, void *to,
                          int64_t bytes, int64_t *got)
{
    while (c->unpacker && c->position < offset) {
        STK_TRY(stk_check_cancelled(storage));
        STK_TRY(read_on(c, to, STK_MIN(bytes, offset - c->position), got));
    }
    return read_on(c, to, bytes, got);
}

stk_status stk_read_unpacked(stk_unpacked_files *files, const char *path, int64_t offset, void *to,
                             int64_t bytes, int64_t *got)
{
    cursor *c = take_nearest(files, path, offset);
    stk_status status = STK_OK;

    if (!c) {
        STK_TRY(STK_NEW(c, 1));
        c->path = path;
        status = stk_unpacker_open(files->storage, path, &c->unpacker);
    }
    if (status == STK_OK)
        status = read_at(files->storage, c, offset, to, bytes, got);
    if (status != STK_OK) {
        close_cursor(c);
        return status;
    }
    if (*got == 0 && c->damage)
        status = stk_error_raise(c->damage);
    put_back(files, c);
    return status;
}
