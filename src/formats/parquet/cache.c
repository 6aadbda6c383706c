#include "formats/parquet/cache.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "storage/stack.h"

#include <pthread.h>

enum {
    /* Each is less in a small cache, which must hold a few windows of the block order. */
    WHOLE_GROUP_BYTES = 16 << 20,
    RUN_BYTES = 8 << 20,

    COLUMN_OVERHEAD = 2048, /* of a run: its structs, and Arrow's */
    GROUPS_AHEAD = 4,
    NEAR_RUNS = 4, /* A window's runs of one group are asked for in any order. */

    /* A cursor holds a page as stored, the same unpacked, and a dictionary. Writers end each of
     * those only after a multiple of this many rows, however large the values are. */
    PAGES_IN_CURSOR = 3,
    PAGE_ROWS = 1024,
    LEAST_PAGE_BYTES = 4 << 20,
    ALL_CURSORS_BYTES = 1 << 30,
    MIN_CURSORS = 2,
    MAX_CURSORS = 32,
};

typedef struct {
    int64_t first_slot, run_length;
    const stk_error *damage; /* or NULL */
    int64_t first_damaged_slot;
} group_state;

/* The place of one run. */
typedef struct {
    stk_run *run;
    int takers;         /* threads that wait for it; it stays until they have had it */
    int advised;        /* how often it has been announced, and not yet withdrawn */
    int64_t fits_until; /* a count of `decoded_bytes`, up to which its last run could have stayed */
} slot;

typedef struct {
    const stk_row_group *group; /* NULL if it is free */
    int64_t next_slot;
    int64_t last_use;
    bool is_busy;

    stk_cursor decoder; /* belongs to the thread that has made it busy */
} cursor;

struct stk_run_cache {
    const stk_parquet_files *table;
    int64_t budget;
    int cursor_limit;
    int busy_limit;
    bool has_long_groups, holds_all;
    _Atomic int64_t decoded_rows;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    group_state *groups;
    slot *slots;
    cursor cursors[MAX_CURSORS + 1]; /* One more is for the group that follows. */
    int busy;
    int64_t clock;
    stk_run *oldest, *newest;
    int64_t bytes;    /* of those, and of runs that are being decoded */
    stk_run *evicted; /* but still held by samples; linked by `older` */
    int64_t evicted_bytes;
    int64_t decoded_bytes;
    bool is_revisited; /* as by substitutes for bad samples: a spent run has been wanted again */
};

static void release_all(stk_run *list)
{
    for (stk_run *older = NULL; list; list = older) {
        older = list->older;
        stk_run_release(list);
    }
}

static group_state *state_of(const stk_run_cache *cache, const stk_row_group *group)
{
    return &cache->groups[group - cache->table->groups];
}

static int64_t slot_of(const stk_run_cache *cache, const stk_row_group *group, int64_t row)
{
    const group_state *state = state_of(cache, group);

    return state->first_slot + (row - group->first) / state->run_length;
}

static int64_t count_runs(const stk_run_cache *cache, const stk_row_group *group)
{
    return stk_ceil_div(group->rows, state_of(cache, group)->run_length);
}

static int64_t run_overhead(const stk_run_cache *cache)
{
    return cache->table->columns.count * COLUMN_OVERHEAD;
}

static int64_t expected_run_bytes(const stk_run_cache *cache, const stk_row_group *group)
{
    return stk_cached_group_bytes(cache, group) / count_runs(cache, group);
}

/* The list, from the least recently used. All of this is under the lock. */

static void unlink_run(stk_run_cache *cache, const stk_run *run)
{
    *(run->older ? &run->older->newer : &cache->oldest) = run->newer;
    *(run->newer ? &run->newer->older : &cache->newest) = run->older;
}

static void link_run(stk_run_cache *cache, stk_run *run, bool as_newest)
{
    run->older = as_newest ? cache->newest : NULL;
    run->newer = as_newest ? NULL : cache->oldest;
    *(run->older ? &run->older->newer : &cache->oldest) = run;
    *(run->newer ? &run->newer->older : &cache->newest) = run;
}

static void move_run(stk_run_cache *cache, stk_run *run, bool as_newest)
{
    unlink_run(cache, run);
    link_run(cache, run, as_newest);
}

static void retire(stk_run_cache *cache, stk_run *run)
{
    cache->evicted_bytes += run->bytes;
    run->older = cache->evicted;
    cache->evicted = run;
}

/* Of data that does not fit, what has been used will not be there when it is wanted again. */
static bool drops_spent_runs(const stk_run_cache *cache)
{
    return !cache->holds_all && !cache->is_revisited;
}

static bool should_evict(const stk_run_cache *cache, const stk_run *run)
{
    const slot *s = &cache->slots[run->slot];
    const bool is_spent = s->advised == 0 && run->unread <= 0;

    return s->takers == 0 &&
           ((is_spent && drops_spent_runs(cache)) || cache->bytes > cache->budget);
}

static void make_room(stk_run_cache *cache)
{
    const int64_t enough = drops_spent_runs(cache) ? cache->budget / 16 : cache->budget;

    for (stk_run *run = cache->oldest, *newer = NULL; run && cache->bytes > enough; run = newer) {
        newer = run->newer;
        if (!should_evict(cache, run))
            continue;
        unlink_run(cache, run);
        cache->slots[run->slot].run = NULL;
        cache->slots[run->slot].fits_until = cache->decoded_bytes + cache->budget - cache->bytes;
        cache->bytes -= run->bytes;
        retire(cache, run);
    }
}

/* Gives the evicted runs that no sample holds any more, to be released without the lock. */
static stk_run *take_unused(stk_run_cache *cache)
{
    stk_run *unused = NULL;

    for (stk_run **link = &cache->evicted, *run = NULL; (run = *link);) {
        if (run->references > 1) {
            link = &run->older;
            continue;
        }
        *link = run->older;
        cache->evicted_bytes -= run->bytes;
        run->older = unused;
        unused = run;
    }
    return unused;
}

/* A run that a cursor has only passed on its way must not push out those that are in use. */
static void insert(stk_run_cache *cache, stk_run *run, int64_t at, int64_t wanted_slot)
{
    slot *s = &cache->slots[at];

    run->slot = at;
    run->unread = run->batch.length;
    run->bytes += run_overhead(cache);
    cache->decoded_rows += run->batch.length;
    cache->decoded_bytes += run->bytes;
    if (s->run) {
        retire(cache, run);
        return;
    }
    s->run = run;
    cache->bytes += run->bytes;
    link_run(cache, run, s->advised > 0 || s->takers > 0 || wanted_slot - at <= NEAR_RUNS);
}

/* Cursors. These are called and left with the lock held. */

/* Hands the error back. */
static stk_status note_damage(group_state *state, int64_t first_slot, stk_status status)
{
    const stk_error *error = stk_error_save(status);

    if (error->status == status) { /* Or else there was no room for it. */
        stk_error_free(state->damage);
        state->damage = error;
        state->first_damaged_slot = first_slot;
    }
    return stk_error_raise(error);
}

/* Has the cursor decode one run, for which room is made first. */
static stk_status decode(stk_run_cache *cache, cursor *c, stk_run **run, bool *is_damage)
{
    const group_state *state = state_of(cache, c->group);
    const stk_run_request request = {cache->table, c->group, state->run_length,
                                     c->next_slot - state->first_slot};
    const int64_t expected = expected_run_bytes(cache, c->group);

    c->is_busy = true;
    cache->busy++;
    cache->bytes += expected;
    make_room(cache);
    stk_run *unused = take_unused(cache);
    pthread_mutex_unlock(&cache->lock);
    release_all(unused);
    const stk_status status = stk_decode_run(&c->decoder, &request, run, is_damage);
    pthread_mutex_lock(&cache->lock);
    cache->bytes -= expected;
    cache->busy--;
    c->is_busy = false;
    pthread_cond_broadcast(&cache->changed);
    return status;
}

static stk_status advance(stk_run_cache *cache, cursor *c, int64_t wanted_slot)
{
    stk_run *run = NULL;
    bool is_damage = false;
    stk_status status = decode(cache, c, &run, &is_damage);

    if (run)
        insert(cache, run, c->next_slot, wanted_slot);
    if (is_damage)
        status = note_damage(state_of(cache, c->group), c->next_slot, status);
    c->next_slot++;
    c->last_use = c->decoder.handle ? ++cache->clock : 0;
    c->group = c->decoder.handle ? c->group : NULL;
    return status;
}

/* The one that is nearest before the slot, or else the least recently used, set to the group's
 * start. NULL if the caller has to wait. */
static cursor *choose_cursor(stk_run_cache *cache, const stk_row_group *group, int64_t wanted_slot)
{
    cursor *nearest = NULL, *spare = NULL;

    if (cache->busy == cache->busy_limit)
        return NULL;
    for (cursor *c = cache->cursors; c <= cache->cursors + cache->cursor_limit; c++) {
        if (c->group == group && c->next_slot <= wanted_slot &&
            (!nearest || c->next_slot > nearest->next_slot))
            nearest = c;
        if (!c->is_busy && (!spare || c->last_use < spare->last_use))
            spare = c;
    }
    if (nearest)
        return nearest->is_busy ? NULL : nearest;
    if (spare) {
        spare->group = group;
        spare->next_slot = state_of(cache, group)->first_slot;
    }
    return spare;
}

/* Whether nobody has announced the slot, and most of the one before it has been read. */
static bool is_read_in_order(const stk_run_cache *cache, int64_t at)
{
    const stk_run *before = at > 0 ? cache->slots[at - 1].run : NULL;

    return cache->slots[at].advised == 0 && before && before->unread <= before->batch.length / 2;
}

/* For a thread that would only wait: starts on one of the next groups, and says whether it did. A
 * failure is left for those who want that group's rows. */
static bool read_ahead(stk_run_cache *cache, const stk_row_group *group)
{
    const stk_row_group *last = &cache->table->groups[cache->table->group_count - 1];

    for (int i = 0; i < GROUPS_AHEAD && group++ < last; i++) {
        const group_state *state = state_of(cache, group);
        if (count_runs(cache, group) > 1)
            break; /* Its cursor would stay open, and push out another. */
        if (state->damage || cache->slots[state->first_slot].run)
            continue;
        cursor *c = choose_cursor(cache, group, state->first_slot);
        if (c) {
            advance(cache, c, state->first_slot);
            stk_clear_error();
            return true;
        }
    }
    return false;
}

static stk_status load(stk_run_cache *cache, const stk_row_group *group, int64_t wanted_slot)
{
    const group_state *state = state_of(cache, group);
    slot *s = &cache->slots[wanted_slot];
    bool may_read_ahead = !s->run && is_read_in_order(cache, wanted_slot);
    stk_status status = STK_OK;

    cache->is_revisited |= !s->run && cache->decoded_bytes < s->fits_until;
    s->takers++;
    while (status == STK_OK && !s->run) {
        cursor *c = NULL;
        if (state->damage && wanted_slot >= state->first_damaged_slot)
            status = stk_error_raise(state->damage);
        else if ((c = choose_cursor(cache, group, wanted_slot)))
            status = advance(cache, c, wanted_slot);
        else if (may_read_ahead && read_ahead(cache, group))
            may_read_ahead = false;
        else
            pthread_cond_wait(&cache->changed, &cache->lock);
    }
    s->takers--;
    if (status == STK_OK)
        move_run(cache, s->run, true);
    return status;
}

stk_status stk_take_run(stk_run_cache *cache, int64_t row, stk_run **run, bool *may_hold)
{
    const stk_row_group *group = stk_group_holding(cache->table, row);
    const int64_t wanted = slot_of(cache, group, row);

    pthread_mutex_lock(&cache->lock);
    const stk_status status = load(cache, group, wanted);
    if (status == STK_OK) {
        *run = cache->slots[wanted].run;
        atomic_fetch_add_explicit(&(*run)->references, 1, memory_order_relaxed);
        (*run)->unread--;
        *may_hold = cache->evicted_bytes <= cache->budget / 4;
    }
    pthread_mutex_unlock(&cache->lock);
    return status;
}

/* Advice. The first two are under the lock. */

/* Whether one more run would push out none that has been announced, and leave some room. */
static bool can_prefetch(const stk_run_cache *cache, const stk_row_group *group)
{
    int64_t excess = cache->bytes + expected_run_bytes(cache, group) - cache->budget / 4 * 3;

    for (const stk_run *run = cache->oldest; run && excess > 0; run = run->newer)
        excess -= cache->slots[run->slot].advised > 0 ? 0 : run->bytes;
    return excess <= 0;
}

/* A run that is done with is the first to go. */
static void count_advice(stk_run_cache *cache, slot *s, int change)
{
    s->advised += change;
    if (s->run && s->advised == 0)
        s->run->unread = 0;
    if (s->run && (change > 0 || s->advised == 0))
        move_run(cache, s->run, change > 0);
}

void stk_advise_runs(stk_run_cache *cache, stk_advice advice, int64_t begin, int64_t end)
{
    const stk_row_group *group = stk_group_holding(cache->table, begin);
    const int64_t last = slot_of(cache, group, end - 1);

    pthread_mutex_lock(&cache->lock);
    for (int64_t at = slot_of(cache, group, begin); at <= last; at++) {
        slot *s = &cache->slots[at];
        if (advice != STK_PREFETCH)
            count_advice(cache, s, advice == STK_WILL_READ ? 1 : -1);
        else if (s->advised > 0 && !s->run &&
                 (!can_prefetch(cache, group) || load(cache, group, at) != STK_OK))
            break;
    }
    pthread_mutex_unlock(&cache->lock);
}

/* Sizes. */

static int64_t choose_run_length(const stk_row_group *group, int64_t budget)
{
    const int64_t run_bytes = STK_CLAMP(budget / 64, 1, RUN_BYTES);

    if (group->bytes <= STK_MIN(budget / 32, WHOLE_GROUP_BYTES))
        return group->rows;
    return stk_ceil_div(group->rows, stk_ceil_div(group->bytes, run_bytes));
}

static int affordable_cursors(const stk_row_group *group)
{
    const int64_t page = group->bytes / group->rows * STK_MIN(group->rows, PAGE_ROWS);
    const int64_t count = ALL_CURSORS_BYTES / (PAGES_IN_CURSOR * STK_MAX(page, LEAST_PAGE_BYTES));

    return (int)STK_CLAMP(count, MIN_CURSORS, MAX_CURSORS);
}

stk_status stk_run_cache_create(const stk_parquet_files *table, int64_t budget,
                                stk_run_cache **made)
{
    int64_t slots = 0;

    STK_TRY(STK_NEW(*made, 1));
    stk_run_cache *cache = *made;
    *cache = (stk_run_cache){table, budget, MAX_CURSORS, .lock = PTHREAD_MUTEX_INITIALIZER,
                             .changed = PTHREAD_COND_INITIALIZER};
    /* Local files keep a thread busy, so more decoders at once would only take more memory. */
    cache->busy_limit = stk_is_remote(table->storage, table->paths.at[0])
                            ? INT_MAX
                            : STK_MAX(stk_storage_options(table->storage)->num_threads, 2);
    STK_TRY(STK_NEW(cache->groups, table->group_count));
    for (int64_t i = 0; i < table->group_count; i++) {
        const stk_row_group *group = &table->groups[i];
        cache->groups[i].first_slot = slots;
        cache->groups[i].run_length = choose_run_length(group, budget);
        slots += count_runs(cache, group);
        cache->has_long_groups |= count_runs(cache, group) > 1;
        cache->cursor_limit = STK_MIN(cache->cursor_limit, affordable_cursors(group));
    }
    return STK_NEW(cache->slots, slots);
}

void stk_run_cache_destroy(stk_run_cache *cache)
{
    if (!cache)
        return;
    for (size_t i = 0; i < STK_COUNT(cache->cursors); i++)
        stk_cursor_destroy(&cache->cursors[i].decoder, cache->table);
    for (int64_t i = 0; cache->groups && i < cache->table->group_count; i++)
        stk_error_free(cache->groups[i].damage);
    release_all(cache->newest);
    release_all(cache->evicted);
    pthread_cond_destroy(&cache->changed);
    pthread_mutex_destroy(&cache->lock);
    stk_free(cache->groups);
    stk_free(cache->slots);
    stk_free(cache);
}

int64_t stk_cached_group_bytes(const stk_run_cache *cache, const stk_row_group *group)
{
    return group->bytes + count_runs(cache, group) * run_overhead(cache);
}

bool stk_expect_cached_bytes(stk_run_cache *cache, double bytes)
{
    cache->holds_all = bytes <= 0.9 * (double)cache->budget; /* It is only an estimate. */
    return cache->holds_all;
}

int stk_cursor_limit(const stk_run_cache *cache)
{
    return cache->has_long_groups ? cache->cursor_limit : 0;
}

int64_t stk_decoded_rows(const stk_run_cache *cache)
{
    return cache->decoded_rows;
}
