#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "base/sized.h"
#include "formats/shards/extensions.h"
#include "formats/shards/table.h"
#include "formats/shards/tfrecord.h"
#include "formats/shards/webdataset.h"
#include "storage/stack.h"

#include <stoker/manifest.h>

typedef struct {
    const stk_storage *storage;
    stk_shard_table table;

    pthread_mutex_t lock; /* guards the rest */
    char *extensions;
    const stk_shard *tar, *tfrecord; /* one of each kind that has samples */
} indexing;

static bool either_starts(const uint8_t *start, int64_t bytes)
{
    return stk_tar_starts(start, bytes) || stk_tfrecord_starts(start, bytes);
}

static stk_status scan_either(stk_scan *scan)
{
    const uint8_t *start = NULL;

    STK_TRY(stk_scan_reach(scan, STK_TAR_BLOCK));
    const int64_t bytes = STK_MIN(scan->size, STK_TAR_BLOCK);
    STK_TRY(stk_scan_peek(scan, 0, bytes, &start));
    return bytes == 0 || stk_tfrecord_starts(start, bytes) ? stk_tfrecord_scan(scan)
                                                           : stk_wds_scan(scan);
}

static stk_status note_shard(indexing *all, const stk_shard *shard, const stk_members *members)
{
    if (shard->warning)
        stk_warn_pipeline(stk_storage_options(all->storage), "%s", shard->warning);
    if (shard->count == 0)
        return STK_OK;
    *(members->extensions ? &all->tar : &all->tfrecord) = shard;
    return members->extensions ? stk_keep_common_extensions(&all->extensions, members->extensions)
                               : STK_OK;
}

static stk_status index_shard(stk_shard_table *table, stk_shard *shard, stk_task_control *control,
                              void *context)
{
    indexing *all = context;
    stk_members *members = NULL;
    stk_status status = stk_scan_shard(table, shard, control, &members);

    pthread_mutex_lock(&all->lock);
    if (status == STK_OK)
        status = note_shard(all, shard, members);
    pthread_mutex_unlock(&all->lock);
    stk_members_release(members);
    return status;
}

static stk_status report(void *context, double done)
{
    indexing *all = context;
    const stk_options *options = stk_storage_options(all->storage);

    if (!options->progress || options->progress(options->progress_context, "Scanning shards", done))
        return STK_OK;
    stk_backoff_cancel(stk_storage_backoff(all->storage));
    return stk_fail(STK_ERROR_CALLBACK, "the scan was cancelled");
}

static stk_status scan(indexing *all, stk_strings paths)
{
    static const stk_wds_settings settings = {.lists_extensions = true};
    const stk_shard_source source = {
        paths, .manifest = "",
        .format = {.scan = scan_either, .starts = either_starts, .settings = &settings}};

    STK_TRY(stk_shard_table_init(&all->table, all->storage, &source));
    all->table.room_for_members = 0;
    STK_TRY(stk_for_each_shard(&all->table, index_shard, all, (stk_scan_listener){report, all}));
    if (all->tar && all->tfrecord)
        return stk_fail(STK_ERROR_DATA, "\"%s\" is a tar archive, but \"%s\" is a TFRecord file",
                        all->tar->file.path, all->tfrecord->file.path);
    if (!all->tar && !all->tfrecord)
        return stk_fail(STK_ERROR_DATA, "there are no samples in \"%s\"", paths.at[0]);
    all->table.format.name = all->tar ? "tar" : "tfrecord";
    stk_number_samples(&all->table);
    return report(all, 1);
}

static stk_status describe(const indexing *all, stk_manifest *made)
{
    const stk_shard_table *table = &all->table;
    char path[PATH_MAX];

    made->shards = (int64_t)table->count;
    made->samples = table->samples;
    for (size_t i = 0; i < table->count; i++)
        made->bytes += table->shards[i].file.size;
    STK_TRY(stk_path_beside(table->paths.at[0], stk_common_folder_length(table), STK_MANIFEST_NAME,
                            path));
    stk_hide_secrets(path);
    if (!(made->path = stk_strdup(path)))
        return STK_ERROR_MEMORY;
    return stk_compose_manifest(table, all->extensions, false, &made->json);
}

static stk_status make(indexing *all, const stk_options *options, stk_strings paths,
                       stk_manifest *made)
{
    STK_TRY(stk_load_plugin_path());
    STK_TRY(stk_storage_create(options, &all->storage));
    STK_TRY(scan(all, paths));
    return describe(all, made);
}

stk_status stk_make_manifest(const stk_options *options, stk_strings paths, stk_manifest *manifest)
{
    stk_manifest made = {.size = sizeof made};
    indexing all = {.lock = PTHREAD_MUTEX_INITIALIZER};

    STK_TRY(STK_CHECK_SIZE(stk_manifest, manifest));
    const stk_status status = make(&all, options, paths, &made);
    stk_shard_table_free(&all.table);
    stk_storage_destroy(all.storage);
    stk_free(all.extensions);
    if (status == STK_OK)
        stk_narrow(manifest, &made);
    else
        stk_free(made.path);
    return status;
}
