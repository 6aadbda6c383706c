#include "base/arith.h"
#include "base/error.h"
#include "formats/shards/table.h"
#include "storage/stack.h"

enum {
    /* Another program's counts may be stale, and this many local samples are scanned in no time. */
    FEW_SAMPLES = 100000,
    FEW_BYTES = 1 << 20, /* Scanning these takes no longer than looking up a scan. */
    /* Each rank would ask a service about each shard. Past this many, a change in one shows only
     * when it is read. */
    FEW_SHARDS = 256,
    MANY_GIGABYTES = 10,
};

/* A shard that is said to be empty would never be read, so that is checked now. */
static bool is_counted(const stk_shard *shard)
{
    return shard->counted == STK_BY_FOREIGN_FILE ? shard->count > 0
                                                 : shard->counted != STK_UNCOUNTED;
}

static bool is_all_counted(const stk_shard_table *table)
{
    for (size_t i = 0; i < table->count; i++)
        if (!is_counted(&table->shards[i]))
            return false;
    return true;
}

/* Forgets a count that is of another file. If there is no file, the scan will say so. */
static stk_status check_count(stk_shard_table *table, stk_shard *shard, stk_task_control *control,
                              void *context)
{
    stk_file_info info;

    (void)control, (void)context;
    if (table->is_remote && shard->counted != STK_BY_SCAN)
        return STK_OK;
    const stk_status status = stk_identify_file(table->storage, shard->file.path, &info);
    if (status != STK_OK && !stk_is_out_of_reach())
        return status;
    if (status != STK_OK || (shard->file.size >= 0 && shard->file.size != info.size) ||
        (shard->version && shard->version != info.version))
        stk_forget_count(shard);
    if (status == STK_OK)
        shard->file.size = info.size;
    return STK_OK;
}

static stk_status check_counts(stk_shard_table *table, stk_scan_listener listener)
{
    if (table->is_remote && table->count > FEW_SHARDS)
        return STK_OK;
    return stk_for_each_shard(table, check_count, NULL, listener);
}

static stk_status count_shard(stk_shard_table *table, stk_shard *shard, stk_task_control *control,
                              void *context)
{
    stk_members *members = NULL;

    (void)context;
    if (shard->counted == STK_UNCOUNTED && table->has_stats_files)
        STK_TRY(stk_apply_stats_file(table, shard));
    if (is_counted(shard))
        return STK_OK;
    const stk_status status = stk_scan_shard(table, shard, control, &members);
    stk_members_release(members);
    return status;
}

/* In a job's log, a scan of terabytes would look like a hang. */
static void warn_of_long_scan(const stk_shard_table *table)
{
    size_t uncounted = 0;

    for (size_t i = 0; i < table->count; i++)
        uncounted += table->shards[i].counted == STK_UNCOUNTED;
    const double gigabytes = 1e-9 * (double)uncounted * (double)table->first_size;
    if (gigabytes >= MANY_GIGABYTES)
        stk_warn_pipeline(stk_storage_options(table->storage),
                          "no usable manifest has the counts of %zu of the shards, so about %.0f "
                          "GB are fetched to count their samples; run `stoker index` on them once, "
                          "and put its file beside \"%s\"",
                          uncounted, gigabytes, table->paths.at[0]);
}

static stk_status count_each(stk_shard_table *table, stk_scan_listener listener)
{
    if (!table->has_stats_files && table->index_paths.count == 0)
        warn_of_long_scan(table);
    STK_TRY(stk_for_each_shard(table, count_shard, NULL, listener));
    stk_number_samples(table);
    return STK_OK;
}

/* Once for a machine. */

static stk_status recall(stk_shard_table *table, stk_scan_listener listener)
{
    bool found = false;

    STK_TRY(stk_recall_scan(table, &found));
    return found ? check_counts(table, listener) : STK_OK;
}

static stk_status count_and_keep(stk_shard_table *table, stk_scan_listener listener)
{
    STK_TRY(recall(table, listener));
    if (is_all_counted(table))
        return STK_OK;
    STK_TRY(count_each(table, listener));
    return stk_keep_scan(table);
}

static stk_status count_once(stk_shard_table *table, stk_scan_listener listener)
{
    stk_scan_lock lock;

    table->kept_key = stk_key_of_kept_scan(table);
    STK_TRY(recall(table, listener));
    if (is_all_counted(table))
        return STK_OK;
    STK_TRY(stk_lock_scan(&lock, table->storage, table->kept_key, listener));
    const stk_status status = count_and_keep(table, stk_scan_heartbeat(&lock));
    stk_unlock_scan(&lock);
    return status;
}

static bool is_worth_keeping(const stk_shard_table *table)
{
    double bytes = 0;

    if (!stk_storage_cache(table->storage) || table->index_paths.count > 0)
        return false;
    if (table->has_stats_files) /* Reading those again costs as much as checking them. */
        return table->is_remote && table->count > FEW_SHARDS;
    for (size_t i = 0; i < table->count; i++)
        bytes += (double)table->shards[i].file.size;
    return table->is_remote || bytes > FEW_BYTES;
}

stk_status stk_count_the_rest(stk_shard_table *table, stk_scan_listener listener)
{
    if (!table->is_remote)
        STK_TRY(check_counts(table, listener));
    if (!is_all_counted(table))
        STK_TRY(is_worth_keeping(table) ? count_once(table, listener)
                                        : count_each(table, listener));
    stk_number_samples(table);
    return STK_OK;
}

/* From files. */

static stk_status look_for_stats_files(stk_shard_table *table)
{
    if (table->format.trusts &&
        !table->format.trusts(table->format.settings, &(stk_manifest_header){0}))
        return STK_OK;
    STK_TRY(stk_apply_stats_file(table, table->shards));
    table->has_foreign_files = table->has_stats_files = table->shards[0].counted != STK_UNCOUNTED;
    return STK_OK;
}

static bool has_few_samples(const stk_shard_table *table)
{
    double samples = 0;

    for (size_t i = 0; i < table->count; i++)
        samples += (double)table->shards[table->has_stats_files ? 0 : i].count;
    return samples <= FEW_SAMPLES;
}

/* Shards that were filtered or packed anew often still have the old counts beside them. */
static stk_status check_first_count(stk_shard_table *table, bool *is_right)
{
    stk_shard *shard = table->shards;
    stk_members *members = NULL;

    while (shard->counted == STK_UNCOUNTED)
        shard++;
    const int64_t promised = shard->count;
    const stk_status status = stk_scan_shard(table, shard, NULL, &members);
    stk_members_release(members);
    *is_right = shard->count == promised;
    return status;
}

static stk_status look_for_count_files(stk_shard_table *table)
{
    bool is_trusted = false;

    STK_TRY(stk_look_for_manifest(table));
    if (!table->manifest)
        STK_TRY(look_for_stats_files(table));
    if (!table->has_foreign_files || table->is_remote)
        return STK_OK;
    if (!has_few_samples(table))
        STK_TRY(check_first_count(table, &is_trusted));
    for (size_t i = 0; i < table->count && !is_trusted; i++)
        stk_forget_count(&table->shards[i]);
    table->has_stats_files &= is_trusted;
    return STK_OK;
}

/* The order is planned by this shard, which also shows early that the data can be reached. */
static stk_status look_at_first_shard(stk_shard_table *table)
{
    stk_shard *shard = stk_shard_holding(table, 0);
    stk_file_info info;

    if (shard->counted != STK_BY_SCAN) {
        STK_TRY(stk_identify_file(table->storage, shard->file.path, &info));
        shard->file.size = info.size;
    }
    if (shard->counted == STK_BY_FOREIGN_FILE)
        STK_TRY(stk_detect_compression(table, shard));
    if (shard->file.is_compressed)
        STK_TRY(stk_measure_unpacked(table, shard, &table->unpacked_bytes));
    stk_number_samples(table);
    return STK_OK;
}

stk_status stk_count_samples(stk_shard_table *table, bool looks_for_files,
                             stk_scan_listener listener)
{
    stk_file_info first = {0};

    if (table->is_remote) /* If the service refuses, the error should name a shard. */
        STK_TRY(stk_identify_file(table->storage, table->paths.at[0], &first));
    table->first_size = first.size;
    if (table->manifest && table->index_paths.count == 0)
        STK_TRY(stk_apply_manifest(table));
    else if (looks_for_files && table->index_paths.count == 0)
        STK_TRY(look_for_count_files(table));
    STK_TRY(stk_count_the_rest(table, listener));
    return look_at_first_shard(table);
}
