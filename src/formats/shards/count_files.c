#include "base/address.h"
#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "formats/shards/table.h"
#include "storage/stack.h"

#include <stdlib.h>
#include <string.h>

/* Paths. */

static size_t length_before_query(const char *path)
{
    return (size_t)(stk_find_query(path) - path);
}

size_t stk_common_folder_length(const stk_shard_table *table)
{
    const char *first = table->shards[0].file.path;
    size_t length = stk_folder_length(first, length_before_query(first));

    for (size_t i = 1; i < table->count; i++)
        while (strncmp(first, table->shards[i].file.path, length) != 0)
            length = stk_folder_length(first, length - 1);
    return length > stk_scheme_length(first) ? length : 0;
}

stk_status stk_path_beside(const char *path, size_t length, const char *name, char joined[PATH_MAX])
{
    if (snprintf(joined, PATH_MAX, "%.*s%s%s", (int)length, path, name, stk_find_query(path)) <
        PATH_MAX)
        return STK_OK;
    return stk_flag_error(stk_fail(STK_ERROR_IO, "the path of \"%.200s\" is too long", name),
                          STK_NOT_FOUND);
}

/* A manifest as the list of shards. */

typedef struct {
    stk_paths *paths;
    const char *manifest;
} shard_list;

static stk_status list_entry(void *context, const stk_manifest_header *header,
                             const stk_manifest_entry *entry)
{
    const shard_list *list = context;
    const size_t length = stk_folder_length(list->manifest, length_before_query(list->manifest));
    char path[PATH_MAX];

    (void)header;
    if (entry->name[0] == '/' || stk_scheme_length(entry->name) > 0)
        return stk_paths_add(list->paths, entry->name);
    STK_TRY(stk_path_beside(list->manifest, length, entry->name, path));
    return stk_paths_add(list->paths, path);
}

stk_status stk_list_manifest(stk_paths *paths, const stk_storage *storage, const char *manifest)
{
    STK_TRY(stk_read_manifest(storage, manifest, list_entry, &(shard_list){paths, manifest}));
    return paths->count ? STK_OK : stk_fail(STK_ERROR_DATA, "\"%s\" lists no shards", manifest);
}

/* Matching entries with shards. An entry is of each shard whose path ends in its name, so that the
 * data may move. Sorted from their last letters back, those paths lie together. */

typedef struct {
    const char *text;
    size_t length;
    stk_shard *shard;
} ending;

typedef struct {
    stk_shard_table *table;
    ending *sorted;
    size_t folder_length; /* of the shards' folder if the file was found there, or SIZE_MAX */
} matcher;

/* Zero if one ends in the other. */
static int compare_ends(const ending *a, const ending *b)
{
    for (size_t i = 1; i <= a->length && i <= b->length; i++)
        if (a->text[a->length - i] != b->text[b->length - i])
            return a->text[a->length - i] - b->text[b->length - i];
    return 0;
}

static int compare_backwards(const void *left, const void *right)
{
    const ending *a = left, *b = right;
    const int order = compare_ends(a, b);

    return order ? order : (a->length > b->length) - (a->length < b->length);
}

static const ending *lower_bound(const matcher *m, const ending *name)
{
    size_t low = 0, high = m->table->count;

    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (compare_backwards(&m->sorted[middle], name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return m->sorted + low;
}

stk_status stk_apply_entry(stk_shard *shard, const stk_manifest_entry *entry, int64_t interval,
                           stk_count_source source)
{
    stk_forget_count(shard);
    shard->counted = source;
    shard->count = entry->count;
    shard->file.size = entry->size;
    shard->file.is_compressed = entry->is_compressed;
    if (entry->is_compressed || interval == 0 ||
        entry->seek_point_count != (entry->count - 1) / interval)
        return STK_OK;
    return stk_set_seek_points(shard, entry->seek_points, 1, interval);
}

/* Of two entries that fit a shard, the one with the longer name counts. */
static stk_status apply_by_name(const matcher *m, const stk_manifest_entry *entry, ending name,
                                stk_count_source source)
{
    const ending *end = m->sorted + m->table->count;

    for (const ending *at = lower_bound(m, &name); at < end && !compare_ends(at, &name); at++) {
        const char *rest = at->text + at->length - name.length;
        const bool is_in_subfolder =
            source == STK_BY_MANIFEST && at->length - name.length > m->folder_length;
        if ((rest > at->text && rest[-1] != '/') || is_in_subfolder ||
            at->shard->name_length >= (int)name.length)
            continue;
        STK_TRY(stk_apply_entry(at->shard, entry, m->table->listed_interval, source));
        at->shard->name_length = (int)name.length;
    }
    return STK_OK;
}

static stk_status match_entry(void *context, const stk_manifest_header *header,
                              const stk_manifest_entry *entry)
{
    const matcher *m = context;
    const stk_shard_format *format = &m->table->format;
    const int64_t interval = header->seek_interval;
    const ending name = {entry->name, length_before_query(entry->name), NULL};
    const size_t folder = stk_folder_length(name.text, name.length);

    if ((header->container && strcmp(header->container, format->name) != 0) ||
        (format->trusts && !format->trusts(format->settings, header)))
        return STK_OK;
    if (header->is_own) {
        const bool is_usable = interval >= STK_SCAN_SEEK_INTERVAL && !(interval & (interval - 1));
        m->table->listed_interval = is_usable ? interval : 0;
        return apply_by_name(m, entry, name, STK_BY_MANIFEST);
    }
    /* Other programs list a shard by the path that it had when they saw it. */
    m->table->has_foreign_files = true;
    STK_TRY(apply_by_name(m, entry, name, STK_BY_FOREIGN_FILE));
    return apply_by_name(m, entry, (ending){name.text + folder, name.length - folder, NULL},
                         STK_BY_FOREIGN_FILE);
}

static stk_status apply_file(stk_shard_table *table, const char *path, size_t folder)
{
    matcher m = {.table = table, .folder_length = folder};

    STK_TRY(STK_NEW(m.sorted, table->count));
    for (size_t i = 0; i < table->count; i++) {
        const char *text = table->shards[i].file.path;
        m.sorted[i] = (ending){text, length_before_query(text), &table->shards[i]};
    }
    qsort(m.sorted, table->count, sizeof *m.sorted, compare_backwards);
    const stk_status status = stk_read_manifest(table->storage, path, match_entry, &m);
    stk_free(m.sorted);
    return status;
}

stk_status stk_apply_manifest(stk_shard_table *table)
{
    return apply_file(table, table->manifest, SIZE_MAX);
}

/* Looking for files that may not be there. */

/* A service may answer with 403 or 400. Another program's file may be of a kind that we do not
 * know, and some web servers have a page for any name. */
static bool can_do_without(stk_status status)
{
    const unsigned flags = stk_last_error_info()->flags;

    return status == STK_ERROR_IO ? !(flags & STK_RETRYABLE) && !stk_is_shortage(status)
                                  : status == STK_ERROR_DATA;
}

static bool is_web_page(const stk_shard_table *table, const char *path)
{
    char first = '\0';
    int64_t got = 0;

    stk_keep_error(true);
    stk_read_up_to(table->storage, path, -1, 0, &first, 1, &got);
    stk_keep_error(false);
    return table->is_remote && first != '{';
}

static bool is_any_counted(const stk_shard_table *table)
{
    for (size_t i = 0; i < table->count; i++)
        if (table->shards[i].counted != STK_UNCOUNTED)
            return true;
    return false;
}

stk_status stk_look_for_manifest(stk_shard_table *table)
{
    static const char *const names[] = {STK_MANIFEST_NAME, "shardindex.json", "sizes.json"};
    const size_t length = stk_common_folder_length(table);
    char path[PATH_MAX];

    for (size_t i = 0; i < STK_COUNT(names) && (length > 0 || !table->is_remote); i++) {
        stk_status status = stk_path_beside(table->paths.at[0], length, names[i], path);
        if (status == STK_OK)
            status = apply_file(table, path, length);
        const bool is_damaged = i == 0 && status == STK_ERROR_DATA && !is_web_page(table, path);
        if (is_damaged || (status != STK_OK && !can_do_without(status)))
            return status;
        if (status == STK_OK && is_any_counted(table))
            return (table->manifest = stk_strdup(path)) ? STK_OK : STK_ERROR_MEMORY;
        for (size_t k = 0; k < table->count; k++)
            stk_forget_count(&table->shards[k]);
        table->has_foreign_files = false;
        table->listed_interval = 0;
    }
    return STK_OK;
}

stk_status stk_apply_stats_file(const stk_shard_table *table, stk_shard *shard)
{
    const char *name = shard->file.path;
    char path[PATH_MAX];

    if (!stk_name_ends_with(name, ".tar"))
        return STK_OK;
    stk_status status = stk_path_beside(name, length_before_query(name) - 4, "_stats.json", path);
    if (status == STK_OK)
        status = stk_read_shard_stats(table->storage, path, &shard->count);
    if (status == STK_OK)
        shard->counted = STK_BY_FOREIGN_FILE;
    return status == STK_OK || can_do_without(status) ? STK_OK : status;
}
