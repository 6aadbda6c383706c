#include "storage/runs.h"

#include "base/alloc.h"
#include "base/error.h"
#include "storage/local.h"

#include <pthread.h>

typedef struct {
    int64_t begin, end;
    bool was_loaded;
} run;

struct stk_runs {
    const stk_container *file;
    stk_extents *extents;

    pthread_mutex_t lock; /* guards the rest */
    run *wanted;          /* One may be here twice, for two epochs. */
    size_t count, capacity;
};

stk_status stk_runs_create(const stk_storage *storage, const stk_container *file, stk_runs **runs)
{
    STK_TRY(STK_NEW(*runs, 1));
    **runs = (stk_runs){.file = file, .lock = PTHREAD_MUTEX_INITIALIZER};
    return stk_extents_create(storage, &(*runs)->extents);
}

void stk_runs_destroy(stk_runs *runs)
{
    if (!runs)
        return;
    stk_extents_destroy(runs->extents);
    pthread_mutex_destroy(&runs->lock);
    stk_free(runs->wanted);
    stk_free(runs);
}

static bool is_same(run a, run b)
{
    return a.begin == b.begin && a.end == b.end;
}

/* A wanted run that holds the part, or an empty one. */
static run find_around(stk_runs *runs, run part)
{
    run found = {0};

    pthread_mutex_lock(&runs->lock);
    for (size_t i = 0; i < runs->count && !found.end; i++)
        if (runs->wanted[i].begin <= part.begin && part.end <= runs->wanted[i].end)
            found = runs->wanted[i];
    pthread_mutex_unlock(&runs->lock);
    return found;
}

/* Without memory for it, its samples are read one by one. */
static void remember(stk_runs *runs, run r)
{
    pthread_mutex_lock(&runs->lock);
    if (STK_RESERVE(runs->wanted, runs->capacity, runs->count + 1) == STK_OK)
        runs->wanted[runs->count++] = r;
    pthread_mutex_unlock(&runs->lock);
}

static void forget(stk_runs *runs, run r)
{
    pthread_mutex_lock(&runs->lock);
    for (size_t i = 0; i < runs->count; i++)
        if (is_same(runs->wanted[i], r)) {
            runs->wanted[i] = runs->wanted[--runs->count];
            break;
        }
    pthread_mutex_unlock(&runs->lock);
}

static void release_unless_wanted(stk_runs *runs, run r)
{
    if (!find_around(runs, r).end)
        stk_extents_release(runs->extents, runs->file, r.begin, r.end);
}

static void mark_loaded(stk_runs *runs, run r)
{
    pthread_mutex_lock(&runs->lock);
    for (size_t i = 0; i < runs->count; i++)
        runs->wanted[i].was_loaded |= is_same(runs->wanted[i], r);
    pthread_mutex_unlock(&runs->lock);
}

/* Loads the wanted run that holds the part, if there is one. If it has been pushed out of memory
 * since, loading it again would only push out another. */
static stk_status load_around(stk_runs *runs, run part)
{
    const run r = find_around(runs, part);
    int64_t got = 0;

    if (!r.end || r.was_loaded)
        return STK_OK;
    STK_TRY(
        stk_extents_read(runs->extents, runs->file, r.begin, NULL, r.end - r.begin, r.end, &got));
    mark_loaded(runs, r);
    release_unless_wanted(runs, r); /* The loader may have given it up meanwhile. */
    return STK_OK;
}

void stk_runs_advise(stk_runs *runs, stk_advice advice, int64_t begin, int64_t end)
{
    const run r = {begin, end, false};

    if (advice == STK_WILL_READ) {
        remember(runs, r);
    } else if (advice == STK_PREFETCH) {
        load_around(runs, r); /* A read meets any failure again, and reports it. */
    } else {
        forget(runs, r);
        release_unless_wanted(runs, r);
    }
}

stk_status stk_runs_read(stk_runs *runs, int64_t begin, int64_t end, void *to)
{
    int64_t got = 0;

    STK_TRY(load_around(runs, (run){begin, end, false}));
    STK_TRY(stk_extents_read(runs->extents, runs->file, begin, to, end - begin, 0, &got));
    return begin + got == end ? STK_OK : stk_fail_short_read(runs->file->path, begin + got, end);
}
