#include "formats/shards/run_scan.h"

#include "base/arith.h"
#include "base/error.h"
#include "storage/stack.h"

#include <inttypes.h>

enum {
    LEAST_READ = 1 << 14,
    GREATEST_READ = 32 << 20,
    LEAST_PASSING_READ = 1 << 19,
    LONG_RUN = 3 << 20
};

#define READ_MARGIN 1.04 /* A second read costs more than a few bytes too many. */

int64_t stk_end_of_run(const stk_shard *shard, const stk_run *run)
{
    const stk_members *members = shard->members ? shard->members : run->members;

    if (run[1].start != STK_FAR)
        return run[1].start;
    return members ? stk_members_end(members) : -1;
}

static int64_t place_of(const stk_shard_table *table, const stk_shard *shard, const stk_run *run)
{
    return STK_MIN((run - shard->runs) * table->run_length, shard->count);
}

static int64_t length_of(const stk_shard_table *table, const stk_shard *shard, const stk_run *run)
{
    return place_of(table, shard, run + 1) - place_of(table, shard, run);
}

/* Guesses the bytes from `run` to `end` by the next offset that is known, or else by those before.
 */
static void plan_reads(const stk_shard_table *table, const stk_shard *shard, const stk_run *run,
                       const stk_run *end, stk_scan *scan)
{
    const stk_run *known = end;
    const int64_t place = place_of(table, shard, run);
    double mean = place ? (double)run->start / (double)place : (double)table->sample_bytes;

    while (known->start < 0)
        known++;
    scan->read_end = known->start;
    const int64_t size = shard->file.is_compressed ? -1 : shard->file.size;
    const int64_t stop = scan->read_end == STK_FAR ? size : scan->read_end;
    if (stop > run->start)
        mean = (double)(stop - run->start) / (double)(place_of(table, shard, known) - place);
    const double bytes = mean * (double)(place_of(table, shard, end) - place) * READ_MARGIN;
    scan->read_size = (int64_t)STK_MIN(bytes + LEAST_READ, GREATEST_READ);
}

static stk_status refuse_count(const stk_shard_table *table, const stk_shard *shard)
{
    if (shard->counted == STK_BY_SCAN || (!table->manifest && table->kept_key.low))
        stk_cache_remove_record(stk_storage_cache(table->storage), table->kept_key);
    if (shard->counted == STK_BY_SCAN)
        return stk_fail(STK_ERROR_DATA,
                        "\"%s\" has changed since it was scanned, and does not hold the %" PRId64
                        " samples that it did; the next build scans it again",
                        shard->file.path, shard->count);
    return stk_fail(STK_ERROR_DATA,
                    "\"%s\" does not hold the %" PRId64 " samples that %s%s%s gives it, or not in "
                    "those places; run `stoker index` on the shards, or pass manifest=\"\"",
                    shard->file.path, shard->count, table->manifest ? "\"" : "",
                    table->manifest ? table->manifest : "its _stats.json file",
                    table->manifest ? "\"" : "");
}

/* Samples that may not be the ones with those indices are dropped. */
static stk_status check_run(const stk_shard_table *table, const stk_shard *shard,
                            const stk_scan *scan, int64_t expected)
{
    stk_members *members = scan->members;
    const bool is_in_place = scan->end == STK_FAR || stk_members_end(members) == scan->end;

    if ((int64_t)members->count == expected && is_in_place)
        return STK_OK;
    if ((int64_t)members->count >= expected)
        members->count = 0;
    return refuse_count(table, shard);
}

/* A failure that would come again stays with the members, so that each sample need not ask. */
static stk_status keep_failure(const stk_shard_table *table, const stk_shard *shard,
                               stk_members *members, int64_t expected, stk_status status)
{
    const stk_error *error = stk_last_error_info();

    if (status != STK_ERROR_DATA &&
        !(status != STK_OK && table->is_remote && (error->flags & STK_NOT_FOUND)))
        return status;
    if (stk_may_have_wrong_bytes(shard, error) || (int64_t)members->count > expected)
        members->count = 0;
    members->error = stk_error_save(status);
    return members->error->status == status ? STK_OK : stk_error_raise(members->error);
}

/* Without the lock, which `run->is_scanning` stands in for. */
static stk_status make_members(const stk_shard_table *table, stk_shard *shard, stk_scan *scan,
                               int64_t start, int64_t expected)
{
    STK_TRY(stk_members_create(shard->file.path, start, &scan->members));
    stk_status status = stk_scan_part(table, shard, scan);
    if (status == STK_OK)
        status = check_run(table, shard, scan, expected);
    return keep_failure(table, shard, scan->members, expected, status);
}

/* The rest are called and left with the lock held. */

stk_status stk_raise_run_error(const stk_shard_table *table, const stk_shard *shard, stk_run *run)
{
    const stk_status status = stk_error_raise(run->members->error);

    if (status != STK_ERROR_DATA && ++run->refusals >= length_of(table, shard, run)) {
        stk_members_release(run->members);
        run->members = NULL;
        run->refusals = 0;
    }
    return status;
}

static stk_status scan_run(stk_shard_table *table, stk_shard *shard, stk_run *run, stk_scan scan)
{
    const int64_t start = run->start, next = run[1].start;
    const int64_t expected = length_of(table, shard, run);

    scan.end = next < 0 ? STK_FAR : next;
    scan.limit = next < 0 ? expected : STK_FAR;
    run->is_scanning = true;
    table->passing_scans += scan.releases;
    pthread_mutex_unlock(&table->lock);
    const stk_status status = make_members(table, shard, &scan, start, expected);
    pthread_mutex_lock(&table->lock);
    run->is_scanning = false;
    table->passing_scans -= scan.releases;
    pthread_cond_broadcast(&table->scanned);
    if (status != STK_OK) {
        stk_members_release(scan.members);
        return status;
    }
    if (next < 0 && (int64_t)scan.members->count == expected)
        run[1].start = stk_members_end(scan.members);
    run->is_loaded = run->holds > 0 && scan.read_size > 0 && !scan.releases;
    if (scan.releases && run[1].start >= 0) /* It was only on the way. */
        stk_members_release(scan.members);
    else
        run->members = scan.members;
    return STK_OK;
}

/* No run has been scanned yet, so nobody else looks at the shard. */
static stk_status examine(stk_shard_table *table, stk_shard *shard)
{
    stk_shard copy = *shard;

    shard->runs->is_scanning = true;
    pthread_mutex_unlock(&table->lock);
    const stk_status status = stk_detect_compression(table, &copy);
    pthread_mutex_lock(&table->lock);
    shard->runs->is_scanning = false;
    pthread_cond_broadcast(&table->scanned);
    shard->file.is_compressed = copy.file.is_compressed;
    shard->is_examined = status == STK_OK;
    return status;
}

/* The scans that only pass through share the greatest read. Each starts small, since the others may
 * not have begun yet. */
static int64_t passing_read_size(const stk_shard_table *table, const stk_shard *shard,
                                 const stk_run *run)
{
    const int64_t place = place_of(table, shard, run);
    const int64_t passed = shard->seek_points ? place % shard->seek_interval : place;
    const int64_t share =
        STK_MIN(GREATEST_READ / (table->passing_scans + 1), passed * table->sample_bytes);
    const int64_t run_bytes = table->run_length * table->sample_bytes;

    /* Long runs are few to a window, and come faster in pairs, over two connections. */
    return STK_MAX(share,
                   run_bytes > LONG_RUN ? 2 * run_bytes : STK_MAX(run_bytes, LEAST_PASSING_READ));
}

/* What lies before a held run is another rank's, or was read before resuming. */
static stk_scan plan_scan(const stk_shard_table *table, const stk_shard *shard, const stk_run *run,
                          const stk_run *wanted, const stk_run *end, int64_t least_bytes)
{
    const bool passes = wanted->holds > 0 && run->holds == 0;
    stk_scan scan = {.releases = passes};

    if (!table->is_remote && !shard->file.is_compressed && run->holds == 0)
        return scan;
    plan_reads(table, shard, run, end, &scan);
    if (passes)
        scan.read_size = STK_MIN(scan.read_size, passing_read_size(table, shard, run));
    if (least_bytes > 0) {
        scan.read_size = STK_MAX(scan.read_size, least_bytes);
        scan.read_end = STK_FAR;
    }
    return scan;
}

stk_status stk_scan_up_to(stk_shard_table *table, stk_shard *shard, stk_run *wanted,
                          const stk_run *end, int64_t least_bytes)
{
    stk_run *run = wanted;

    while (run->start < 0)
        run--;
    while (!wanted->members) {
        if (run < wanted && run[1].start >= 0)
            run++;
        else if (run->is_scanning)
            pthread_cond_wait(&table->scanned, &table->lock);
        else if (run->members)
            return stk_raise_run_error(table, shard, run);
        else if (shard->counted == STK_BY_FOREIGN_FILE && !shard->is_examined)
            STK_TRY(examine(table, shard));
        else
            STK_TRY(scan_run(table, shard, run,
                             plan_scan(table, shard, run, wanted, end, least_bytes)));
    }
    return STK_OK;
}
