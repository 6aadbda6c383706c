#include "base/arith.h"
#include "base/error.h"
#include "os/clock.h"
#include "os/tasks.h"
#include "storage/remote/remote.h"

/* One connection to an object store gives some tens of megabytes a second. */
enum { PART_BYTES = 4 << 20, MAX_PARTS = 8 };

#define LOCK_POLL_NS INT64_C(4000000)
#define LOCK_PATIENCE_NS INT64_C(20000000000) /* Its holder may have been suspended. */
#define ALL_BYTES (INT64_C(1) << 40)

typedef struct {
    stk_object object;
    int64_t offset, bytes;
    char *to;
    int64_t got;
} part;

static bool is_known(const part *p)
{
    return p->object.id.size >= 0;
}

static int64_t bytes_left(const part *p)
{
    const int64_t wanted =
        is_known(p) ? STK_MIN(p->bytes, p->object.id.size - p->offset) : p->bytes;

    return STK_MAX(wanted - p->got, 0);
}

/* The cache is trusted only once the service has said which version is current. */
static stk_status read_cached(part *p)
{
    stk_remote *remote = p->object.remote;
    const int64_t at = p->offset + p->got;

    if (!is_known(p))
        stk_recall_object(&p->object);
    if (!is_known(p) && stk_cache_may_hold(remote->cache, p->object.id.key, at))
        STK_TRY(stk_stat_object(&p->object, &(stk_file_info){0}));
    if (!is_known(p) || bytes_left(p) == 0)
        return STK_OK;
    const int64_t start = stk_now_ns();
    const int64_t got =
        stk_cache_read(remote->cache, &p->object.id, at, p->to + p->got, bytes_left(p));
    stk_add_traffic(remote, (stk_traffic){.cached_bytes = got, .cache_ns = stk_now_ns() - start});
    p->got += got;
    return STK_OK;
}

static stk_status download(part *p, bool keeps, int64_t bytes)
{
    int64_t got = 0;

    STK_TRY(stk_download(&p->object, keeps, p->offset + p->got, p->to + p->got, bytes, &got));
    p->got += got;
    return STK_OK;
}

/* Another thread may have fetched it while this one waited for the lock. */
static stk_status download_missing(part *p)
{
    STK_TRY(read_cached(p));
    const int64_t left = bytes_left(p);
    if (left == 0)
        return STK_OK;
    const int64_t missing = is_known(p)
                                ? stk_cache_count_missing(p->object.remote->cache, &p->object.id,
                                                          p->offset + p->got, left)
                                : 0;
    return download(p, true, missing > 0 ? missing : left); /* A page may seem whole, and not be. */
}

static bool try_lock(const part *p, stk_cache_lock *lock)
{
    const stk_object *object = &p->object;

    if (!object->remote->honours_ranges)
        return stk_cache_try_lock(object->remote->cache, object->id.key, 0, ALL_BYTES, lock);
    return stk_cache_try_lock(object->remote->cache, object->id.key, p->offset + p->got,
                              bytes_left(p), lock);
}

/* Of all the threads on the machine that lack some bytes, one fetches them. */
static stk_status download_once(part *p)
{
    const int64_t deadline = stk_now_ns() + LOCK_PATIENCE_NS;
    stk_cache_lock lock;

    while (!try_lock(p, &lock)) {
        if (stk_now_ns() > deadline)
            return download_missing(p);
        STK_TRY(stk_backoff_sleep(p->object.remote->backoff, stk_now_ns() + LOCK_POLL_NS));
        stk_add_traffic(p->object.remote, (stk_traffic){.network_ns = LOCK_POLL_NS});
    }
    const stk_status status = download_missing(p);
    stk_cache_unlock(&lock);
    return status;
}

static stk_status read_part(part *p)
{
    const stk_remote *remote = p->object.remote;

    if (!remote->cache || (remote->dwarfs_cache && remote->honours_ranges))
        return bytes_left(p) > 0 ? download(p, false, bytes_left(p)) : STK_OK;
    STK_TRY(read_cached(p));
    while (bytes_left(p) > 0)
        STK_TRY(download_once(p));
    return STK_OK;
}

/* In parallel. */

static stk_status run_part(void *parts, size_t number, stk_task_control *control)
{
    (void)control;
    return read_part((part *)parts + number);
}

static stk_status check_cancelled(void *parts, double done)
{
    (void)done;
    return stk_backoff_poll(((part *)parts)->object.remote->backoff);
}

/* Parts end at the cache's pages, so that no two want one page. */
static int64_t part_start(const part *whole, int number, int count)
{
    const int64_t first = whole->offset + whole->got, left = bytes_left(whole);

    if (number == 0 || number == count)
        return first + (number ? left : 0);
    return (first + left / count * number) / STK_CACHE_PAGE * STK_CACHE_PAGE;
}

static stk_status read_in_parts(part *whole, int count)
{
    part parts[MAX_PARTS];

    for (int i = 0; i < count; i++) {
        const int64_t start = part_start(whole, i, count);
        parts[i] = (part){whole->object, start, part_start(whole, i + 1, count) - start,
                          whole->to + (start - whole->offset), 0};
    }
    STK_TRY(stk_run_tasks(&(stk_tasks){(size_t)count, count, parts, run_part, check_cancelled}));
    whole->got += bytes_left(whole);
    return STK_OK;
}

static stk_status read_whole(part *whole)
{
    const int64_t bytes = whole->bytes;
    const stk_remote *remote = whole->object.remote;

    /* A short read first shows how long the object is, and whether its server takes ranges. */
    if (bytes_left(whole) >= 2 * (int64_t)PART_BYTES &&
        !(is_known(whole) && remote->honours_ranges)) {
        whole->bytes = STK_CACHE_PAGE;
        STK_TRY(read_part(whole));
        whole->bytes = bytes;
    }
    const int64_t count = STK_MIN(bytes_left(whole) / PART_BYTES, MAX_PARTS);
    return count > 1 && remote->honours_ranges ? read_in_parts(whole, (int)count)
                                               : read_part(whole);
}

stk_status stk_read_object(stk_object *object, int64_t offset, void *to, int64_t bytes,
                           int64_t *got)
{
    part whole = {*object, offset, bytes, to, 0};

    STK_TRY(read_whole(&whole));
    *object = whole.object;
    *got = whole.got;
    return STK_OK;
}
