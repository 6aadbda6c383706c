/* The cache keeps a scan as a manifest, with an entry for each shard in the table's order. */
#include "base/address.h"
#include "base/alloc.h"
#include "base/arith.h"
#include "base/compose.h"
#include "base/hash.h"
#include "formats/shards/table.h"
#include "storage/stack.h"

#include <string.h>

stk_cache_key stk_key_of_kept_scan(const stk_shard_table *table)
{
    const uint64_t settings[] = {stk_hash_text(table->format.settings_hash, table->format.name),
                                 stk_storage_options(table->storage)->keep_damaged_shards,
                                 table->has_foreign_files, (uint64_t)table->listed_interval};
    stk_cache_key chain[2] = {stk_cache_key_of(settings, sizeof settings)};

    for (size_t i = 0; i < table->count; i++) {
        chain[1] = stk_locate_file(table->storage, table->shards[i].file.path);
        chain[0] = stk_cache_key_of(chain, sizeof chain);
    }
    return chain[0];
}

/* Recalling. */

typedef struct {
    stk_shard_table *table;
    size_t next;
} recollection;

static stk_status recall_entry(void *context, const stk_manifest_header *header,
                               const stk_manifest_entry *entry)
{
    recollection *r = context;

    if (r->next == r->table->count)
        return stk_fail(STK_ERROR_DATA, "it has too many shards");
    stk_shard *shard = &r->table->shards[r->next++];
    if (shard->counted != STK_UNCOUNTED || (entry->version == 0 && !r->table->has_foreign_files))
        return STK_OK;
    STK_TRY(stk_apply_entry(shard, entry, header->seek_interval,
                            entry->version ? STK_BY_SCAN : STK_BY_FOREIGN_FILE));
    shard->version = entry->version;
    shard->hash = entry->hash;
    return !entry->warning || (shard->warning = stk_strdup(entry->warning)) ? STK_OK
                                                                            : STK_ERROR_MEMORY;
}

stk_status stk_recall_scan(stk_shard_table *table, bool *found)
{
    char *text = stk_cache_load_record(stk_storage_cache(table->storage), table->kept_key);
    const stk_status status =
        text ? stk_parse_manifest(text, recall_entry, &(recollection){table, 0}) : STK_OK;

    *found = text != NULL;
    stk_free(text);
    return status == STK_ERROR_DATA ? STK_OK : status;
}

/* Writing. */

typedef struct {
    const stk_shard_table *table;
    stk_manifest_header header;
    bool is_for_cache;
    size_t folder_length;
} composition;

static stk_status write_shard(FILE *out, const composition *c, const stk_shard *shard)
{
    const int64_t interval = c->header.seek_interval;
    const char *name = shard->file.path + c->folder_length;
    char own_name[PATH_MAX], shown[PATH_MAX];
    stk_shard thinned = {.count = shard->count};

    snprintf(own_name, sizeof own_name, "%.*s", (int)(stk_find_query(shard->file.path) - name),
             name);
    stk_manifest_entry entry = {.name =
                                    c->is_for_cache ? "-" : stk_without_secrets(own_name, shown),
                                .count = shard->count,
                                .size = shard->file.size,
                                .is_compressed = shard->file.is_compressed};
    if (c->is_for_cache) {
        entry.version = shard->version;
        entry.hash = shard->hash;
        entry.warning = shard->warning;
    }
    if (interval > 0 && shard->seek_points) {
        const int64_t stride = interval / shard->seek_interval;
        STK_TRY(stk_set_seek_points(&thinned, shard->seek_points + stride - 1, stride, interval));
        entry.seek_points = thinned.seek_points;
        entry.seek_point_count = (shard->count - 1) / interval;
    }
    const stk_status status = stk_write_manifest_entry(out, &entry, shard == c->table->shards);
    stk_free(thinned.seek_points);
    return status;
}

static stk_status write_manifest(FILE *out, const void *context)
{
    const composition *c = context;

    STK_TRY(stk_write_manifest_start(out, &c->header));
    for (size_t i = 0; i < c->table->count; i++)
        STK_TRY(write_shard(out, c, &c->table->shards[i]));
    stk_write_manifest_end(out);
    return STK_OK;
}

/* What was recalled may have fewer seek points than the table would now choose. And a shard keeps
 * its own while the table has no use for them, since a later one may. */
static int64_t interval_to_keep(const stk_shard_table *table)
{
    int64_t interval = table->seek_interval;

    for (size_t i = 0; i < table->count; i++)
        interval = STK_MAX(interval, table->shards[i].seek_interval);
    return interval;
}

stk_status stk_compose_manifest(const stk_shard_table *table, const char *extensions,
                                bool is_for_cache, char **text)
{
    const int64_t interval = is_for_cache ? interval_to_keep(table) : table->seek_interval;
    const composition c = {table,
                           {true, table->format.name, interval, extensions},
                           is_for_cache,
                           stk_common_folder_length(table)};

    return stk_compose(write_manifest, &c, text);
}

stk_status stk_keep_scan(const stk_shard_table *table)
{
    char *text = NULL;

    STK_TRY(stk_compose_manifest(table, NULL, true, &text));
    stk_cache_store_record(stk_storage_cache(table->storage), table->kept_key, text);
    stk_free(text);
    return STK_OK;
}
