/* Scans all of a table's shards, on threads of its own, while the caller's reports progress. */
#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "base/hash.h"
#include "formats/shards/table.h"
#include "formats/text.h"
#include "os/clock.h"
#include "os/thread.h"
#include "storage/open_files.h"

#include <errno.h>

/* A scan mostly waits for storage, so the number of cores does not matter. */
enum { MAX_THREADS = 16, REPORT_NS = 100000000 };

typedef struct {
    struct table_scan *all;
    pthread_t thread;
    stk_scan scan; /* `shard` is set under the lock, and is NULL between shards */
} scan_thread;

typedef struct table_scan {
    stk_shard_table *table;
    stk_scanner *scanner;
    scan_thread threads[MAX_THREADS];

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t ended;
    int running;
    stk_shard *next, *end; /* a failure brings the end forward to its shard */
    size_t finished;
    const stk_error *error;
} table_scan;

static stk_status scan_shard(stk_scan *scan, const stk_storage *storage, stk_scanner *scanner)
{
    stk_shard *shard = scan->shard;

    scan->index = NULL;
    scan->window_start = scan->window_size = 0;
    if (shard->index_path)
        STK_TRY(stk_read_text(storage, shard->index_path, &scan->index));
    stk_status status = stk_file_open(&scan->file, storage, shard->path);
    if (status == STK_OK) {
        shard->size = scan->file.size;
        status = scanner(scan);
        stk_file_close(&scan->file);
    }
    stk_free(scan->index);
    return status;
}

/* Keeps this thread's error, and gives up `shard` and all after it. Needs the lock. */
static void fail_from(table_scan *s, stk_shard *shard, stk_status status)
{
    s->end = shard;
    stk_error_free(s->error);
    s->error = stk_error_save(status);
    for (scan_thread *other = s->threads; other < s->threads + MAX_THREADS; other++)
        if (other->scan.shard && other->scan.shard >= shard)
            atomic_store(&other->scan.cancelled, true);
}

static void *work(void *context)
{
    scan_thread *self = context;
    table_scan *s = self->all;

    pthread_mutex_lock(&s->lock);
    while (s->next < s->end) {
        stk_shard *shard = self->scan.shard = s->next++;
        pthread_mutex_unlock(&s->lock);
        const stk_status status = scan_shard(&self->scan, s->table->storage, s->scanner);
        pthread_mutex_lock(&s->lock);
        self->scan.shard = NULL;
        atomic_store(&self->scan.permille, 0);
        s->finished++;
        if (status != STK_OK && shard < s->end)
            fail_from(s, shard, status);
    }
    s->running--;
    pthread_cond_signal(&s->ended);
    pthread_mutex_unlock(&s->lock);
    stk_free(self->scan.window);
    return NULL;
}

/* Makes do with fewer threads than it wants, but not with none. Needs the lock. */
static void start_threads(table_scan *s, const void *settings)
{
    const size_t wanted =
        STK_MIN(STK_MIN(s->table->count, (size_t)stk_open_file_budget()), MAX_THREADS);

    for (scan_thread *one = s->threads; one < s->threads + wanted; one++, s->running++) {
        one->all = s;
        one->scan.settings = settings;
        errno = stk_thread_start(&one->thread, work, one);
        if (errno != 0) {
            if (s->running == 0)
                fail_from(s, s->next, stk_fail_errno("cannot start a thread"));
            return;
        }
    }
}

/* Whether threads are still at work after a little while. Needs the lock. */
static bool is_still_running(table_scan *s)
{
    const int64_t until = stk_now_ns() + REPORT_NS;

    while (s->running > 0 && stk_cond_wait_until(&s->ended, &s->lock, until))
        continue;
    return s->running > 0;
}

static double fraction_done(table_scan *s)
{
    double shards = (double)s->finished;

    for (int i = 0; i < MAX_THREADS; i++)
        shards += atomic_load(&s->threads[i].scan.permille) / 1000.0;
    return shards / (double)s->table->count;
}

static void supervise(table_scan *s, const void *settings, stk_scan_listener *listener,
                      void *context)
{
    stk_status heard = STK_OK;

    pthread_mutex_lock(&s->lock);
    start_threads(s, settings);
    const int started = s->running;
    while (heard == STK_OK && is_still_running(s)) {
        const double done = fraction_done(s);
        pthread_mutex_unlock(&s->lock);
        heard = listener(context, done);
        pthread_mutex_lock(&s->lock);
    }
    if (heard != STK_OK)
        fail_from(s, s->table->shards, heard);
    pthread_mutex_unlock(&s->lock);
    for (int i = 0; i < started; i++)
        pthread_join(s->threads[i].thread, NULL);
}

static void number_samples(stk_shard_table *table)
{
    table->fingerprint = STK_EMPTY_HASH;
    for (stk_shard *shard = table->shards; shard < table->shards + table->count; shard++) {
        shard->first = table->samples;
        table->samples += (int64_t)shard->count;
        table->fingerprint = stk_hash_number(table->fingerprint, (int64_t)shard->hash);
    }
}

stk_status stk_shard_table_scan(stk_shard_table *table, stk_scanner *scanner, const void *settings,
                                stk_scan_listener *listener, void *context)
{
    table_scan s = {.table = table,
                    .scanner = scanner,
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .next = table->shards,
                    .end = table->shards + table->count};

    STK_TRY(listener(context, 0));
    stk_cond_init(&s.ended);
    supervise(&s, settings, listener, context);
    pthread_cond_destroy(&s.ended);
    pthread_mutex_destroy(&s.lock);
    const stk_status status = s.error ? stk_error_raise(s.error) : STK_OK;
    stk_error_free(s.error);
    STK_TRY(status);
    number_samples(table);
    return listener(context, 1);
}
