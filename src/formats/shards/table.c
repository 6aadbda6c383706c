#include "formats/shards/table.h"

#include "base/address.h"
#include "base/alloc.h"
#include "base/arith.h"
#include "base/hash.h"
#include "formats/shards/runs.h"
#include "storage/stack.h"

#include <stoker/op.h>

enum {
    MOST_KEPT_MEMBERS = 1 << 22, /* about 200 MB */
    LOCAL_THREADS = 16,
    USUAL_READ_BYTES = 4 << 20,
    LONGEST_RUN = 256,
    LEAST_BLOCKS = 512,   /* so that a small data set is mixed well too */
    MOST_BLOCKS = 1 << 20 /* so that a manifest is small */
};

static bool is_manifest(const char *path)
{
    return stk_name_ends_with(path, ".json");
}

static stk_status list_shards(stk_shard_table *table, const stk_shard_source *source)
{
    const bool is_listed = source->paths.count == 1 && is_manifest(source->paths.at[0]);
    const char *manifest = is_listed && !source->manifest ? source->paths.at[0] : source->manifest;

    if (manifest && *manifest && !(table->manifest = stk_strdup(manifest)))
        return STK_ERROR_MEMORY;
    STK_TRY(is_listed ? stk_list_manifest(&table->paths, table->storage, source->paths.at[0])
                      : stk_expand_braces(&table->paths, table->storage, source->paths));
    return stk_expand_braces(&table->index_paths, table->storage, source->index_paths);
}

static stk_status make_shards(stk_shard_table *table, const stk_paths *paths,
                              const stk_paths *index_paths)
{
    STK_TRY(STK_NEW(table->shards, paths->count));
    table->count = paths->count;
    for (size_t i = 0; i < table->count; i++)
        table->shards[i] =
            (stk_shard){.file = {.path = paths->at[i], .size = -1},
                        .index_path = index_paths->count ? index_paths->at[i] : NULL};
    for (size_t i = 0; i < table->count && !table->is_remote; i++)
        table->is_remote = stk_is_remote(table->storage, paths->at[i]);
    return stk_extents_create(table->storage, &table->extents);
}

stk_status stk_shard_table_init(stk_shard_table *table, const stk_storage *storage,
                                const stk_shard_source *source)
{
    *table = (stk_shard_table){.storage = storage,
                               .format = source->format,
                               .room_for_members = MOST_KEPT_MEMBERS,
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .scanned = PTHREAD_COND_INITIALIZER};
    STK_TRY(list_shards(table, source));
    const size_t count = table->paths.count, indexes = table->index_paths.count;
    if (count == 0)
        return stk_fail(STK_ERROR_DATA, "there are no shards");
    if (indexes > 0 && indexes != count)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "there must be an index file for each shard or for none, but there are "
                        "%zu for %zu",
                        indexes, count);
    if (indexes > 0 && source->manifest && *source->manifest)
        return stk_fail(STK_ERROR_ARGUMENT, "give index files or a manifest, not both");
    return make_shards(table, &table->paths, &table->index_paths);
}

void stk_forget_count(stk_shard *shard)
{
    stk_members_release(shard->members);
    stk_free(shard->seek_points);
    stk_free(shard->warning);
    *shard = (stk_shard){.file = {.path = shard->file.path, .size = -1},
                         .index_path = shard->index_path};
}

void stk_shard_table_free(stk_shard_table *table)
{
    stk_extents_destroy(table->extents);
    for (size_t i = 0; i < table->count; i++) {
        stk_free_runs(table, &table->shards[i]);
        stk_forget_count(&table->shards[i]);
    }
    stk_free(table->shards);
    stk_free(table->manifest);
    stk_paths_free(&table->paths);
    stk_paths_free(&table->index_paths);
}

stk_status stk_set_seek_points(stk_shard *shard, const int64_t *points, int64_t stride,
                               int64_t interval)
{
    const int64_t count = (shard->count - 1) / interval;

    if (count > 0)
        STK_TRY(STK_NEW(shard->seek_points, count));
    for (int64_t i = 0; i < count; i++)
        shard->seek_points[i] = points[i * stride];
    shard->seek_interval = interval;
    return STK_OK;
}

/* Jobs. They mostly wait for storage, so the number of cores does not matter. */

typedef struct {
    stk_shard_table *table;
    stk_shard_job *job;
    void *context;
    stk_scan_listener listener;
} jobs;

int stk_count_job_threads(const stk_shard_table *table)
{
    const int most = table->is_remote ? STK_MAX_TASK_THREADS : LOCAL_THREADS;

    return (int)STK_MIN(table->count, (size_t)STK_MIN(most, stk_open_file_budget()));
}

static stk_status run_job(void *context, size_t number, stk_task_control *control)
{
    const jobs *all = context;

    return all->job(all->table, &all->table->shards[number], control, all->context);
}

static stk_status report(void *context, double done)
{
    const stk_scan_listener *listener = &((const jobs *)context)->listener;

    return listener->hear ? listener->hear(listener->context, done) : STK_OK;
}

stk_status stk_for_each_shard(stk_shard_table *table, stk_shard_job *job, void *context,
                              stk_scan_listener listener)
{
    return stk_run_tasks(&(stk_tasks){table->count, stk_count_job_threads(table),
                                      &(jobs){table, job, context, listener}, run_job, report});
}

/* What follows from the counts. It sets the block order, so it must not depend on where the shards
 * are kept, nor on whether a scan or our own manifest has counted them. */

static int64_t power_of_two_below(int64_t number)
{
    return INT64_C(1) << (63 - __builtin_clzll((uint64_t)STK_MAX(number, 1)));
}

static const stk_shard *first_filled(const stk_shard_table *table)
{
    return stk_shard_holding(table, 0);
}

/* Other programs' files may give no sizes, so only the first shard's is sure to be known. */
static int64_t mean_sample_bytes(const stk_shard_table *table)
{
    double bytes = 0, samples = 0;

    for (const stk_shard *shard = first_filled(table); shard < table->shards + table->count;
         shard++) {
        bytes += (double)STK_MAX(shard->file.size, 0);
        samples += shard->file.size < 0 ? 0 : (double)shard->count;
        if (table->has_foreign_files)
            break;
    }
    return (int64_t)STK_CLAMP(bytes / STK_MAX(samples, 1), 1, (double)INT32_MAX);
}

static int64_t choose_seek_interval(const stk_shard_table *table)
{
    const int64_t usual =
        STK_MIN(USUAL_READ_BYTES / table->sample_bytes, table->samples / LEAST_BLOCKS);
    const int64_t least = STK_MAX(2 * table->samples / MOST_BLOCKS, STK_SCAN_SEEK_INTERVAL);

    for (const stk_shard *shard = table->shards; shard < table->shards + table->count; shard++)
        if (table->has_foreign_files || (shard->count > 0 && shard->seek_interval == 0))
            return 0;
    return table->listed_interval ? table->listed_interval
                                  : power_of_two_below(STK_MAX(usual, least));
}

/* Some dozens of samples to a request, unless they are large. */
static int64_t choose_run_length(const stk_shard_table *table)
{
    const int64_t fitting = USUAL_READ_BYTES / table->sample_bytes;
    const int64_t length = power_of_two_below(
        STK_MAX(STK_MIN(fitting, LONGEST_RUN), STK_MIN(2 * fitting, STK_SCAN_SEEK_INTERVAL)));

    return table->seek_interval ? STK_MIN(length, table->seek_interval) : length;
}

static int64_t total_bytes(const stk_shard_table *table, int64_t sample_bytes)
{
    return (int64_t)STK_MIN((double)table->samples * (double)sample_bytes, (double)STK_FAR);
}

static void plan_storage(stk_shard_table *table)
{
    const int64_t bytes = total_bytes(table, mean_sample_bytes(table));
    const int64_t unpacked = total_bytes(table, table->sample_bytes);
    const int64_t room = stk_storage_options(table->storage)->read_ahead_bytes;

    table->needs_blocks = (table->is_remote && stk_exceeds_cache(table->storage, bytes)) ||
                          (first_filled(table)->file.is_compressed && unpacked > room);
    if (table->is_remote)
        stk_expect_remote_bytes(table->storage, bytes);
}

void stk_number_samples(stk_shard_table *table)
{
    table->samples = 0;
    for (stk_shard *shard = table->shards; shard < table->shards + table->count; shard++) {
        shard->first = table->samples;
        table->samples += shard->count;
    }
    table->sample_bytes = STK_MAX(mean_sample_bytes(table), table->unpacked_bytes);
    table->seek_interval = choose_seek_interval(table);
    table->run_length = choose_run_length(table);
    plan_storage(table);
}

/* The last that starts at or before the sample, which passes over empty ones. */
stk_shard *stk_shard_holding(const stk_shard_table *table, int64_t sample)
{
    stk_shard *shard = table->shards;

    for (size_t left = table->count; left > 1; left -= left / 2)
        if (shard[left / 2].first <= sample)
            shard += left / 2;
    return shard;
}

/* Fingerprints. One of counts is known by its first bits. */

enum { COUNTS_TAG = 0xC0A175, TAG_SHIFT = 40 };

static uint64_t fingerprint_of_counts(const stk_shard_table *table)
{
    uint64_t hash = stk_hash_number(STK_EMPTY_HASH, first_filled(table)->file.size);

    for (const stk_shard *shard = table->shards; shard < table->shards + table->count; shard++)
        hash = stk_hash_number(stk_hash_shard_name(hash, shard->file.path), shard->count);
    return (uint64_t)COUNTS_TAG << TAG_SHIFT | hash >> (64 - TAG_SHIFT);
}

uint64_t stk_shard_table_fingerprint(const stk_shard_table *table)
{
    uint64_t hash = STK_EMPTY_HASH;

    for (const stk_shard *shard = table->shards; shard < table->shards + table->count; shard++) {
        if (shard->counted != STK_BY_SCAN)
            return fingerprint_of_counts(table);
        hash = stk_hash_number(hash, (int64_t)shard->hash);
    }
    return hash;
}

stk_status stk_check_shard_fingerprint(const stk_shard_table *table, uint64_t saved, bool *matches)
{
    const uint64_t own = stk_shard_table_fingerprint(table);

    *matches = saved == own || saved == fingerprint_of_counts(table);
    if (*matches || saved >> TAG_SHIFT == COUNTS_TAG || own >> TAG_SHIFT != COUNTS_TAG)
        return STK_OK;
    stk_shard_table scanned = {.storage = table->storage, .format = table->format};
    stk_status status = make_shards(&scanned, &table->paths, &table->index_paths);
    if (status == STK_OK)
        status = stk_count_the_rest(&scanned, (stk_scan_listener){0});
    *matches = status == STK_OK && saved == stk_shard_table_fingerprint(&scanned);
    stk_shard_table_free(&scanned);
    return status;
}
