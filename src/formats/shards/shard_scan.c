#include "base/address.h"
#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "formats/shards/table.h"
#include "formats/text.h"
#include "storage/stack.h"
#include "storage/unpacker.h"

#include <string.h>

enum {
    START_BYTES = 512,
    ALL_SCANS_BYTES = 128 << 20, /* that the scans of remote shards have in hand together */
    UNPACKED_READ = 1 << 20,
    MEASURED_BYTES = 16 << 20,
};

static stk_status read_start(const stk_shard_table *table, const char *path,
                             uint8_t start[START_BYTES], int64_t *got)
{
    stk_file file;

    if (table->is_remote)
        return stk_read_up_to(table->storage, path, -1, 0, start, START_BYTES, got);
    STK_TRY(stk_file_open(&file, table->storage, path));
    *got = STK_MIN(file.size, START_BYTES);
    const stk_status status = stk_file_read(&file, 0, start, *got);
    stk_file_close(&file);
    return status;
}

/* Asking a service would cost a request for each shard, so there the usual name is believed. */
stk_status stk_detect_compression(const stk_shard_table *table, stk_shard *shard)
{
    const char *path = shard->file.path;
    uint8_t start[START_BYTES];
    int64_t got = 0;

    if (table->is_remote && shard->counted == STK_BY_FOREIGN_FILE &&
        stk_name_ends_with(path, ".tar"))
        return STK_OK;
    STK_TRY(read_start(table, path, start, &got));
    shard->file.is_compressed =
        !table->format.starts(start, got) && stk_can_unpack(start, (size_t)got);
    return STK_OK;
}

/* Such as a wrong checksum, which comes only at the end. */
bool stk_may_have_wrong_bytes(const stk_shard *shard, const stk_error *damage)
{
    return shard->file.is_compressed && !(damage->flags & STK_TRUNCATED);
}

static stk_status scan_file(const stk_shard_table *table, stk_scan *scan)
{
    STK_TRY(stk_file_open(&scan->file, table->storage, scan->members->path));
    scan->size = scan->file.size;
    const stk_status status = table->format.scan(scan);
    stk_file_close(&scan->file);
    return status;
}

static stk_status scan_extents(const stk_shard_table *table, const stk_shard *shard, stk_scan *scan)
{
    scan->extents = table->extents;
    scan->container = &shard->file;
    scan->released = scan->loaded = stk_members_end(scan->members);
    scan->size = STK_FAR; /* What a manifest says may be stale. */
    const stk_status status = table->format.scan(scan);
    if (scan->releases)
        stk_extents_release(scan->extents, scan->container, scan->released,
                            scan->limit == STK_FAR ? scan->end : stk_members_end(scan->members));
    return status;
}

stk_status stk_scan_part(const stk_shard_table *table, const stk_shard *shard, stk_scan *scan)
{
    scan->settings = table->format.settings;
    const stk_status status =
        scan->read_size > 0 ? scan_extents(table, shard, scan) : scan_file(table, scan);
    stk_free(scan->window);
    return status;
}

/* What it unpacks stays in the extents, for when those samples are read. Damage shows then too. */
stk_status stk_measure_unpacked(const stk_shard_table *table, const stk_shard *shard,
                                int64_t *bytes)
{
    stk_scan scan = {.end = MEASURED_BYTES,
                     .limit = STK_SCAN_SEEK_INTERVAL,
                     .read_size = UNPACKED_READ,
                     .read_end = STK_FAR};

    STK_TRY(stk_members_create(shard->file.path, 0, &scan.members));
    const stk_status status = stk_scan_part(table, shard, &scan);
    const int64_t count = (int64_t)scan.members->count;
    *bytes = count ? STK_MIN(stk_members_end(scan.members) / count, INT32_MAX) : 0;
    stk_members_release(scan.members);
    return status == STK_ERROR_DATA ? STK_OK : status;
}

/* A whole shard. */

/* With an index file, a scan looks at only a few headers. */
static int64_t choose_read_size(const stk_shard_table *table, const stk_shard *shard)
{
    if (shard->file.is_compressed)
        return UNPACKED_READ;
    return table->is_remote && !shard->index_path ? ALL_SCANS_BYTES / stk_count_job_threads(table)
                                                  : 0;
}

static stk_status identify(const stk_shard_table *table, stk_shard *shard)
{
    stk_file_info info;

    STK_TRY(stk_detect_compression(table, shard));
    STK_TRY(stk_identify_file(table->storage, shard->file.path, &info));
    shard->file.size = info.size;
    shard->version = info.version;
    return STK_OK;
}

static stk_status scan_all(const stk_shard_table *table, const stk_shard *shard,
                           stk_task_control *control, stk_members *members)
{
    stk_scan scan = {.members = members,
                     .end = STK_FAR,
                     .limit = STK_FAR,
                     .control = control,
                     .read_size = choose_read_size(table, shard),
                     .read_end = STK_FAR,
                     .releases = true};

    members->index_path = shard->index_path;
    if (shard->index_path)
        STK_TRY(stk_read_text(table->storage, shard->index_path, &scan.index));
    const stk_status status = stk_scan_part(table, shard, &scan);
    stk_free(scan.index);
    return status;
}

static stk_status tolerate_damage(const stk_shard_table *table, const stk_shard *shard,
                                  stk_members *members, stk_status status)
{
    const stk_error *damage = stk_last_error_info();

    if (status != STK_ERROR_DATA)
        return status;
    if (!stk_storage_options(table->storage)->keep_damaged_shards)
        return members->count == 0 || shard->index_path
                   ? status
                   : stk_error_suffix(
                         status,
                         "; keep_damaged_shards=True reads what is left, as does a Loader with "
                         "on_error=\"replace\" that builds the pipeline");
    if (stk_may_have_wrong_bytes(shard, damage))
        members->count = 0;
    stk_free(members->warning);
    members->warning = NULL;
    return stk_members_warn(members, "%s; only its first %zu samples are read", damage->cause,
                            members->count);
}

static stk_status take_result(stk_shard_table *table, stk_shard *shard, stk_members *members)
{
    enum { INTERVAL = STK_SCAN_SEEK_INTERVAL };

    shard->count = (int64_t)members->count;
    shard->hash = members->hash;
    shard->warning = members->warning;
    members->warning = NULL;
    if (!shard->file.is_compressed)
        STK_TRY(stk_set_seek_points(shard, members->starts + STK_MIN(shard->count, INTERVAL),
                                    INTERVAL, INTERVAL));
    if (shard->index_path || atomic_fetch_sub(&table->room_for_members, shard->count) > 0) {
        members->references++;
        shard->members = members;
    }
    shard->counted = STK_BY_SCAN;
    return STK_OK;
}

stk_status stk_scan_shard(stk_shard_table *table, stk_shard *shard, stk_task_control *control,
                          stk_members **members)
{
    STK_TRY(identify(table, shard));
    STK_TRY(stk_members_create(shard->file.path, 0, members));
    STK_TRY(tolerate_damage(table, shard, *members, scan_all(table, shard, control, *members)));
    return take_result(table, shard, *members);
}
