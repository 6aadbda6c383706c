#include "media/counts.h"

#include "base/address.h"
#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "base/hash.h"
#include "os/tasks.h"
#include "storage/stack.h"

#include <stdlib.h>
#include <string.h>

enum {
    UNCOUNTED = -2,
    /* Each rank would ask a service about each file. Past this many, a change in one shows only
     * when it is read. */
    FEW_REMOTE_FILES = 256,
    WAITING_THREADS = 4, /* for each worker, where reads mostly wait */
};

/* The cache's record is a sorted array of these. Lists in one folder share it. */
typedef struct {
    uint64_t key;   /* of the file's place, and the range that is taken of it */
    uint64_t stamp; /* of its size and version */
    int64_t count;
} known_count;

typedef struct {
    const stk_video_list *list;
    stk_scan_listener listener;
    stk_cache_key key;
    bool is_remote;
    known_count *kept, *own; /* what the record has, and an entry for each file */
    size_t kept_count;
} counter;

static const stk_time_range *range_of(const stk_video_list *list, size_t index)
{
    static const stk_time_range whole = {0};

    return list->listing.ranges.at ? &list->listing.ranges.at[index] : &whole;
}

stk_status stk_open_listed_video(const stk_video_list *list, size_t index, char name[PATH_MAX],
                                 stk_video *video, stk_span *span)
{
    const stk_time_range *range = range_of(list, index);

    stk_path_table_locate(&list->listing.paths, index, name);
    STK_TRY(stk_open_video(list->library, list->listing.storage, name, video));
    *span = stk_cut_span(stk_whole_span(&video->info), range->start, range->end, list->rule);
    return STK_OK;
}

/* Keys. */

static stk_cache_key key_of_record(const stk_video_list *list)
{
    const stk_path_table *paths = &list->listing.paths;
    char folder[PATH_MAX], other[PATH_MAX];

    stk_path_table_locate(paths, 0, folder);
    size_t length = stk_folder_length(folder, (size_t)(stk_find_query(folder) - folder));
    for (size_t i = 1; i < paths->count; i++) {
        stk_path_table_locate(paths, i, other);
        while (strncmp(folder, other, length) != 0)
            length = stk_folder_length(folder, length - 1);
    }
    folder[length] = '\0';
    const char *version = stk_video_library_backend(list->library)->version;
    const stk_cache_key parts[] = {stk_locate_file(list->storage, folder),
                                   stk_cache_key_of(version, strlen(version))};
    return stk_cache_key_of(parts, sizeof parts);
}

static uint64_t key_of_file(const stk_video_list *list, size_t index, const char *name)
{
    const stk_time_range *range = range_of(list, index);
    const stk_range_rule rule = range->start || range->end ? list->rule : (stk_range_rule){0};
    uint64_t key = stk_locate_file(list->storage, name).low;

    key = stk_hash_bytes(key, range, sizeof *range);
    return stk_hash_bytes(key, &rule, sizeof rule);
}

static uint64_t stamp_of(int64_t size, uint64_t version)
{
    return stk_hash_bytes(version, &size, sizeof size);
}

static int by_key(const void *one, const void *other)
{
    const uint64_t a = ((const known_count *)one)->key, b = ((const known_count *)other)->key;

    return (a > b) - (a < b);
}

/* One file. */

static stk_status stamp_file(const counter *c, const char *name, uint64_t *stamp)
{
    const stk_storage *storage = c->list->listing.storage;
    stk_file_info info = {0};

    STK_TRY(storage->stat(storage->context, name, &info));
    *stamp = stamp_of(info.size, info.version);
    return STK_OK;
}

static stk_status recall_count(void *context, size_t index, stk_task_control *control)
{
    const counter *c = context;
    known_count *own = &c->own[index];
    char name[PATH_MAX];

    (void)control;
    if (own->count != UNCOUNTED)
        return STK_OK;
    stk_path_table_locate(&c->list->listing.paths, index, name);
    own->key = key_of_file(c->list, index, name);
    const known_count *kept =
        c->kept ? bsearch(own, c->kept, c->kept_count, sizeof *own, by_key) : NULL;
    if (!kept)
        return STK_OK;
    own->stamp = kept->stamp;
    const bool is_trusted = c->is_remote && c->list->listing.paths.count > FEW_REMOTE_FILES &&
                            kept->count != STK_UNREADABLE;
    const stk_status status = is_trusted ? STK_OK : stamp_file(c, name, &own->stamp);
    if (status == STK_OK && own->stamp == kept->stamp)
        own->count = kept->count;
    return status == STK_OK || stk_is_out_of_reach() ? STK_OK : status;
}

/* Only damage is remembered. A file that is missing or above a limit is tried at each start. */
static stk_status count_file(void *context, size_t index, stk_task_control *control)
{
    const counter *c = context;
    known_count *own = &c->own[index];
    char name[PATH_MAX];
    stk_video video;
    stk_span span;

    (void)control;
    if (own->count != UNCOUNTED)
        return STK_OK;
    const stk_status status = stk_open_listed_video(c->list, index, name, &video, &span);
    if (status == STK_OK) {
        *own = (known_count){own->key, stamp_of(video.file.size, video.version), span.count};
        stk_close_video(&video);
    } else if (status == STK_ERROR_DATA) {
        *own = (known_count){own->key, stamp_of(video.file.size, video.version), STK_UNREADABLE};
    } else if (status != STK_ERROR_LIMIT && !stk_is_out_of_reach()) {
        return stk_error_prefix(status, "\"%s\": ", name);
    }
    return STK_OK;
}

/* All files. */

static stk_status report(void *context, double done)
{
    const counter *c = context;

    return c->listener.hear(c->listener.context, done);
}

static stk_status report_no_progress(void *context, double done)
{
    (void)done;
    return report(context, 0);
}

static stk_status for_each_file(counter *c, stk_status (*run)(void *, size_t, stk_task_control *),
                                stk_status (*poll)(void *, double))
{
    const int workers = stk_storage_options(c->list->storage)->num_threads;
    const int threads = c->is_remote ? STK_MAX_TASK_THREADS : WAITING_THREADS * workers;

    return stk_run_tasks(&(stk_tasks){c->list->listing.paths.count,
                                      STK_MIN(threads, STK_MAX_TASK_THREADS), c, run, poll});
}

static stk_status recall_counts(counter *c, bool *has_all)
{
    size_t bytes = 0;

    stk_free(c->kept);
    c->kept = stk_cache_load_bytes(stk_storage_cache(c->list->storage), c->key, &bytes);
    c->kept_count = bytes / sizeof *c->kept;
    STK_TRY(for_each_file(c, recall_count, report_no_progress));
    *has_all = true;
    for (size_t i = 0; i < c->list->listing.paths.count; i++)
        *has_all &= c->own[i].count != UNCOUNTED;
    return STK_OK;
}

static void store_counts(const counter *c)
{
    const size_t files = c->list->listing.paths.count;
    known_count *all = stk_calloc(files + c->kept_count, sizeof *all);
    size_t own = 0;

    if (!all)
        return;
    for (size_t i = 0; i < files; i++)
        if (c->own[i].count != UNCOUNTED)
            all[own++] = c->own[i];
    qsort(all, own, sizeof *all, by_key);
    size_t count = own;
    for (size_t i = 0; i < c->kept_count; i++)
        if (!bsearch(&c->kept[i], all, own, sizeof *all, by_key))
            all[count++] = c->kept[i];
    qsort(all, count, sizeof *all, by_key);
    stk_cache_store_bytes(stk_storage_cache(c->list->storage), c->key, all, count * sizeof *all);
    stk_free(all);
}

/* Another process may have counted them while this one waited. What a count that fails has found is
 * kept too, since it may have taken hours. */
static stk_status count_the_rest(counter *c)
{
    bool has_all = false;

    STK_TRY(recall_counts(c, &has_all));
    if (has_all)
        return STK_OK;
    const stk_status status = for_each_file(c, count_file, report);
    stk_keep_error(true);
    store_counts(c);
    stk_keep_error(false);
    return status;
}

static stk_status count_all(counter *c)
{
    stk_scan_lock lock;
    bool has_all = false;

    STK_TRY(recall_counts(c, &has_all));
    if (has_all)
        return STK_OK;
    STK_TRY(stk_lock_scan(&lock, c->list->storage, c->key, c->listener));
    c->listener = stk_scan_heartbeat(&lock);
    const stk_status status = count_the_rest(c);
    stk_unlock_scan(&lock);
    c->listener = lock.listener;
    return status;
}

stk_status stk_count_frames(const stk_video_list *list, stk_scan_listener listener, int32_t *counts)
{
    const size_t files = list->listing.paths.count;
    counter c = {list, listener, .key = key_of_record(list)};
    char first[PATH_MAX];

    stk_path_table_locate(&list->listing.paths, 0, first);
    c.is_remote = stk_is_remote(list->storage, first);
    STK_TRY(STK_NEW(c.own, files));
    for (size_t i = 0; i < files; i++)
        c.own[i].count = UNCOUNTED;
    const stk_status status = count_all(&c);
    for (size_t i = 0; i < files; i++)
        counts[i] = (int32_t)STK_MAX(c.own[i].count, STK_UNREADABLE);
    stk_free(c.own);
    stk_free(c.kept);
    return status;
}

void stk_forget_frame_counts(const stk_video_list *list)
{
    stk_cache_remove_record(stk_storage_cache(list->storage), key_of_record(list));
}
