#include "storage/extents.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "storage/stack.h"
#include "storage/unpacked_files.h"
#include "tensor/buffer.h"

#include <string.h>

enum {
    /* What is being read needs room too, beside what is read ahead: a window of the block order. */
    ROOM_IN_USE = 192 << 20,
    LONGEST_EXTENT = 32 << 20, /* unless one read is longer */
    UNPACKED_AT_ONCE = 4 << 20,
    MAX_EXTENTS = 4096, /* They are searched one by one. */
};

typedef struct extent {
    struct extent *newer;
    const stk_container *file;
    int64_t begin, end;
    int64_t room, unreleased; /* bytes */
    stk_buffer *buffer;       /* NULL while it is being loaded */
    bool is_last;             /* of its file */
} extent;

struct stk_extents {
    const stk_storage *storage;
    stk_unpacked_files unpacked;
    stk_pool *pool;

    pthread_mutex_t lock; /* guards the rest */
    int64_t budget;
    pthread_cond_t loaded;
    extent *oldest;
    int count;
    int64_t bytes;
};

static int64_t budget_for(const stk_storage *storage, int64_t in_use)
{
    const int64_t ahead = stk_storage_options(storage)->read_ahead_bytes;

    return STK_MIN(ahead, INT64_MAX / 2) + STK_MAX(in_use, ROOM_IN_USE);
}

stk_status stk_extents_create(const stk_storage *storage, stk_extents **made)
{
    stk_extents *extents = NULL;

    STK_TRY(STK_NEW(extents, 1));
    *made = extents;
    *extents = (stk_extents){.storage = storage,
                             .budget = budget_for(storage, 0),
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .loaded = PTHREAD_COND_INITIALIZER};
    stk_unpacked_files_init(&extents->unpacked, storage);
    return stk_pool_create(&extents->pool);
}

void stk_extents_expect(stk_extents *extents, int64_t bytes)
{
    pthread_mutex_lock(&extents->lock);
    extents->budget = budget_for(extents->storage, bytes);
    pthread_mutex_unlock(&extents->lock);
}

/* The list. These are under the lock. */

static void remove_at(stk_extents *extents, extent **link)
{
    extent *e = *link;

    *link = e->newer;
    extents->count--;
    extents->bytes -= e->room;
    stk_buffer_release(e->buffer);
    stk_free(e);
}

static extent **link_to(stk_extents *extents, const extent *e)
{
    extent **link = &extents->oldest;

    while (*link != e)
        link = &(*link)->newer;
    return link;
}

/* Extents are loaded in the order of their use, so the oldest is the least likely to be needed. */
static void evict(stk_extents *extents)
{
    extent **link = &extents->oldest;

    while (*link && (extents->bytes > extents->budget || extents->count > MAX_EXTENTS))
        if ((*link)->buffer)
            remove_at(extents, link);
        else
            link = &(*link)->newer;
}

typedef struct {
    int64_t begin, end;
} gap;

/* The extent that holds `offset`, or that shows it to be past the end. If there is none, `around`
 * is narrowed to what lies between its neighbours. */
static extent *find(const stk_extents *extents, const stk_container *file, int64_t offset,
                    gap *around)
{
    for (extent *e = extents->oldest; e; e = e->newer) {
        if (e->file != file)
            continue;
        if (e->begin <= offset && (offset < e->end || e->is_last))
            return e;
        if (e->begin > offset)
            around->end = STK_MIN(around->end, e->begin);
        else
            around->begin = STK_MAX(around->begin, e->end);
    }
    return NULL;
}

void stk_extents_destroy(stk_extents *extents)
{
    if (!extents)
        return;
    while (extents->oldest)
        remove_at(extents, &extents->oldest);
    stk_unpacked_files_destroy(&extents->unpacked);
    stk_pool_destroy(extents->pool);
    stk_free(extents);
}

void stk_extents_release(stk_extents *extents, const stk_container *file, int64_t begin,
                         int64_t end)
{
    pthread_mutex_lock(&extents->lock);
    for (extent **link = &extents->oldest, *e = NULL; (e = *link);) {
        const bool meets = e->file == file && begin <= e->end && end >= e->begin;
        if (meets)
            e->unreleased -= STK_MIN(end, e->end) - STK_MAX(begin, e->begin);
        if (meets && e->buffer && e->unreleased <= 0)
            remove_at(extents, link);
        else
            link = &e->newer;
    }
    pthread_mutex_unlock(&extents->lock);
}

/* Loading. */

static stk_status read_storage(stk_extents *extents, const stk_container *file, int64_t offset,
                               void *to, int64_t bytes, int64_t *got)
{
    if (file->is_compressed)
        return stk_read_unpacked(&extents->unpacked, file->path, offset, to, bytes, got);
    return stk_read_up_to(extents->storage, file->path, file->size, offset, to, bytes, got);
}

/* An extent outlasts the batch that first wants it, so that is not charged for it. */
static stk_status fill(stk_extents *extents, const extent *e, stk_buffer **buffer, int64_t *got)
{
    stk_payer *payer = stk_set_payer(NULL);
    const stk_status status = stk_pool_take(extents->pool, (size_t)(e->end - e->begin), buffer);

    stk_set_payer(payer);
    STK_TRY(status);
    return read_storage(extents, e->file, e->begin, (*buffer)->data, e->end - e->begin, got);
}

/* Called and left with the lock held. */
static stk_status load(stk_extents *extents, const stk_container *file, int64_t begin, int64_t end)
{
    stk_buffer *buffer = NULL;
    extent *e = NULL;
    int64_t got = 0;

    STK_TRY(STK_NEW(e, 1));
    *e = (extent){NULL, file, begin, end, .room = end - begin, .unreleased = end - begin};
    *link_to(extents, NULL) = e;
    extents->count++;
    extents->bytes += e->room;
    evict(extents);
    const int64_t idle_bytes = STK_MIN(extents->bytes, ROOM_IN_USE); /* enough to turn them over */
    pthread_mutex_unlock(&extents->lock);
    stk_pool_trim(extents->pool, idle_bytes);
    const stk_status status = fill(extents, e, &buffer, &got);
    pthread_mutex_lock(&extents->lock);
    pthread_cond_broadcast(&extents->loaded);
    e->buffer = buffer;
    if (status != STK_OK) {
        remove_at(extents, link_to(extents, e));
        return status;
    }
    e->is_last = file->is_compressed ? got == 0 : got < e->room;
    e->end = begin + got;
    e->unreleased -= e->room - got;
    return STK_OK;
}

/* Reading. All but the last are called and left with the lock held. */

typedef struct {
    const stk_container *file;
    int64_t at, end, ahead;
    char *to; /* for the byte at `at`; or NULL */
} reading;

static void advance(reading *r, int64_t bytes)
{
    r->at += bytes;
    if (r->to)
        r->to += bytes;
}

static void copy_from(stk_extents *extents, const extent *e, reading *r)
{
    const int64_t bytes = (r->to ? STK_MIN(r->end, e->end) : e->end) - r->at;
    const int64_t skipped = r->at - e->begin;

    if (r->to) {
        stk_buffer *buffer = stk_buffer_retain(e->buffer);
        pthread_mutex_unlock(&extents->lock);
        memcpy(r->to, (char *)buffer->data + skipped, (size_t)bytes);
        stk_buffer_release(buffer);
        pthread_mutex_lock(&extents->lock);
    }
    advance(r, bytes);
}

static stk_status read_directly(stk_extents *extents, reading *r, int64_t end)
{
    int64_t got = 0;

    pthread_mutex_unlock(&extents->lock);
    const stk_status status = read_storage(extents, r->file, r->at, r->to, end - r->at, &got);
    pthread_mutex_lock(&extents->lock);
    advance(r, got);
    if (r->at < end)
        r->end = r->at;
    return status;
}

static stk_status fill_gap(stk_extents *extents, reading *r, gap missing)
{
    const int64_t longest = STK_MAX(r->at + LONGEST_EXTENT, r->to ? r->end : 0);

    if (r->ahead > r->at || !r->to)
        return load(extents, r->file, r->at,
                    STK_MIN(STK_MIN(missing.end, longest), STK_MAX(r->end, r->ahead)));
    if (!r->file->is_compressed)
        return read_directly(extents, r, STK_MIN(missing.end, r->end));
    /* What lies before has to be unpacked too, so it may as well be kept for other reads. */
    const int64_t begin = r->at - missing.begin < extents->budget / 2 ? missing.begin : r->at;
    return load(extents, r->file, begin, STK_MIN(missing.end, begin + UNPACKED_AT_ONCE));
}

stk_status stk_extents_read(stk_extents *extents, const stk_container *file, int64_t offset,
                            void *to, int64_t bytes, int64_t ahead, int64_t *got)
{
    reading r = {file, offset, offset + bytes, ahead, to};
    stk_status status = STK_OK;

    pthread_mutex_lock(&extents->lock);
    while (r.at < r.end && status == STK_OK) {
        gap missing = {0, INT64_MAX};
        const extent *e = find(extents, file, r.at, &missing);
        if (!e)
            status = fill_gap(extents, &r, missing);
        else if (!e->buffer)
            pthread_cond_wait(&extents->loaded, &extents->lock);
        else if (r.at < e->end)
            copy_from(extents, e, &r);
        else
            break;
    }
    pthread_mutex_unlock(&extents->lock);
    *got = r.at - offset;
    return status;
}
