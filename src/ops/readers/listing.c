#include "ops/readers/listing.h"

#include "base/address.h"
#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "formats/file_list.h"
#include "formats/windows_paths.h"
#include "formats/zip/top_folder.h"
#include "ops/common/arguments.h"
#include "storage/deferred_reads.h"
#include "storage/stack.h"

#include <inttypes.h>
#include <string.h>

stk_status stk_listing_check(const stk_workspace *ws, const char *file_root, const char *file_list,
                             const stk_strings *files)
{
    STK_TRY(stk_refuse_empty_list(ws, files, "files"));
    if (files->count && file_list)
        return stk_fail(STK_ERROR_ARGUMENT, "`files` cannot be combined with `file_list`");
    if (!files->count && !file_list && !(file_root && *file_root))
        return stk_fail(STK_ERROR_ARGUMENT,
                        "one of `file_root`, `file_list` and `files` is needed");
    return STK_OK;
}

stk_status stk_listing_start(stk_workspace *ws, stk_listing *listing, const char *file_root,
                             const char *file_list)
{
    const char *given = file_root ? file_root : file_list ? file_list : "";

    listing->storage = stk_node_storage(ws);
    STK_TRY((file_root ? stk_zip_mount_folder : stk_zip_mount_file)(listing->storage, given,
                                                                    &listing->zip));
    const char *path = listing->zip ? listing->zip->path : given;
    const char *end = listing->zip ? strchr(path, '\0') : stk_find_query(path);
    STK_TRY(stk_path_table_init(&listing->paths, path,
                                file_root ? (size_t)(end - path)
                                          : stk_folder_length(path, (size_t)(end - path))));
    if (!listing->zip)
        return stk_path_table_follow(&listing->paths, given);
    listing->storage = &listing->zip->storage;
    return STK_OK;
}

stk_status stk_listing_add(stk_path_table *paths, stk_strings files)
{
    for (int64_t i = 0; i < files.count; i++)
        STK_TRY(stk_error_prefix(stk_path_table_add(paths, files.at[i], (int32_t)i),
                                 "files[%" PRId64 "]: ", i));
    return STK_OK;
}

stk_status stk_listing_read_list(stk_workspace *ws, stk_listing *listing, const char *file_list,
                                 bool has_labels)
{
    stk_labels *labels = has_labels ? &listing->labels : NULL;
    stk_time_ranges *ranges = listing->ranges.are_allowed ? &listing->ranges : NULL;
    stk_zip_mount *own = NULL; /* of a list in another archive than the samples' */

    if (listing->zip && stk_zip_find_file(listing->zip, file_list))
        return stk_read_file_list(&listing->paths, labels, ranges, listing->storage, file_list);
    stk_status status = stk_zip_mount_file(stk_node_storage(ws), file_list, &own);
    if (status == STK_OK)
        status =
            own ? stk_read_file_list(&listing->paths, labels, ranges, &own->storage, own->path)
                : stk_read_file_list(&listing->paths, labels, ranges, listing->storage, file_list);
    stk_zip_unmount(own);
    return status;
}

static stk_status finish_in_zip(const stk_storage *storage, stk_listing *listing)
{
    const char *address = listing->zip->address;

    STK_TRY(stk_zip_find_listed(listing->zip, &listing->paths));
    STK_TRY(stk_zip_form_blocks(listing->zip, &listing->paths, &listing->blocks));
    listing->is_remote = stk_is_remote(storage, address);
    listing->needs_blocks = listing->is_remote && stk_exceeds_cache(storage, listing->blocks.bytes);
    stk_expect_data_file(storage, address);
    return STK_OK;
}

stk_status stk_listing_finish(stk_workspace *ws, stk_listing *listing, uint64_t fingerprint)
{
    char name[PATH_MAX];

    listing->fingerprint = fingerprint;
    if (listing->paths.count == 0)
        return STK_OK;
    if (!listing->is_of_folder)
        STK_TRY(stk_convert_windows_paths(&listing->paths, listing->storage));
    if (listing->zip)
        return finish_in_zip(stk_node_storage(ws), listing);
    stk_path_table_locate(&listing->paths, 0, name);
    stk_expect_data_file(stk_node_storage(ws), name);
    stk_path_table_locate(&listing->paths, listing->paths.count - 1, name);
    stk_expect_data_file(stk_node_storage(ws), name);
    return STK_OK;
}

void stk_listing_free(stk_listing *listing)
{
    stk_path_table_free(&listing->paths);
    stk_labels_free(&listing->labels);
    stk_free(listing->ranges.at);
    stk_zip_unmount(listing->zip);
    stk_free(listing->blocks.places);
}

void stk_listing_close(void *state)
{
    if (state)
        stk_listing_free(state);
    stk_free(state);
}

void stk_listing_describe(const void *state, stk_reader_info *info)
{
    const stk_listing *listing = state;

    info->epoch_size = (int64_t)listing->paths.count;
    info->fingerprint = listing->fingerprint;
    info->sample_bytes = stk_ceil_div(listing->blocks.bytes, STK_MAX(info->epoch_size, 1));
    info->needs_blocks = listing->needs_blocks;
}

int64_t stk_listing_block_end(const void *state, int64_t position)
{
    const stk_zip_place *places = ((const stk_listing *)state)->blocks.places;

    return places ? places[position].block_end : position + 1;
}

int64_t stk_listing_stored_index(const void *state, int64_t position)
{
    const stk_zip_place *places = ((const stk_listing *)state)->blocks.places;

    return places ? places[position].index : position;
}

void stk_listing_advise(void *state, stk_advice advice, int64_t begin, int64_t end)
{
    const stk_listing *listing = state;

    if (listing->is_remote)
        stk_zip_advise(listing->zip, &listing->blocks, advice, begin, end);
}

stk_status stk_give_any_file_bytes(stk_workspace *ws, const stk_file *file)
{
    const int64_t size = stk_can_defer_read(ws, file) ? 0 : file->size;

    stk_shape_output(ws, 0, STK_UINT8, 1, &size);
    STK_TRY(stk_allocate_output(ws, 0));
    return stk_file_read(file, 0, stk_output(ws, 0)->data, size);
}

stk_status stk_give_file_bytes(stk_workspace *ws, const stk_file *file)
{
    if (file->size == 0)
        return stk_fail(STK_ERROR_DATA, "\"%s\" is empty", file->path);
    return stk_give_any_file_bytes(ws, file);
}

/* Under an address, a "?" in a file's name would be hidden like a query. It goes without its root.
 */
static stk_status set_source(stk_workspace *ws, const stk_path *path)
{
    const char *source =
        stk_scheme_length(path->full) && strchr(path->listed, '?') ? path->listed : path->full;

    return stk_set_source(ws, source, (int)(path->listed - source));
}

stk_status stk_listing_set_source(stk_workspace *ws, const stk_path_table *paths, size_t index)
{
    stk_path path;

    stk_path_table_get(paths, index, &path);
    return set_source(ws, &path);
}

static stk_status explain_windows_path(stk_status status, const stk_path *path)
{
    if (status != STK_ERROR_IO || !stk_is_windows_absolute(path->listed))
        return status;
    return stk_error_suffix(status, "; the path starts from a Windows drive or server. Make it "
                                    "relative to `file_root`, and its backslashes may stay");
}

static stk_status read_entry(stk_workspace *ws, const stk_storage *storage,
                             const stk_path_table *paths, size_t index, stk_file_consumer *consume)
{
    char name[PATH_MAX];
    stk_path path;
    stk_file file;

    stk_path_table_get(paths, index, &path);
    STK_TRY(set_source(ws, &path));
    stk_path_table_locate(paths, index, name);
    STK_TRY(explain_windows_path(stk_file_open(&file, storage, name), &path));
    const stk_status status = consume(ws, &file);
    stk_file_close(&file);
    return status;
}

stk_status stk_listing_read(stk_workspace *ws, const stk_listing *listing, int64_t index,
                            stk_file_consumer *consume)
{
    return read_entry(ws, listing->storage, &listing->paths, (size_t)index, consume);
}

stk_status stk_listing_read_unlisted(stk_workspace *ws, const stk_listing *listing,
                                     const char *path, stk_file_consumer *consume)
{
    stk_path_table one;
    stk_status status = stk_path_table_init_like(&one, &listing->paths);

    if (status == STK_OK)
        status = stk_path_table_add(&one, path, 0);
    if (status == STK_OK)
        status = read_entry(ws, listing->storage, &one, 0, consume);
    stk_path_table_free(&one);
    return status;
}

void stk_warn_of_finding(stk_workspace *ws, const char *file_root, const stk_finding *finding,
                         const char *what)
{
    if (finding->count == 1)
        stk_warn(ws, "%s in \"%s\": \"%s\"", what, file_root, finding->example);
    else if (finding->count > 1)
        stk_warn(ws, "%s in \"%s\": \"%s\" and %zu more", what, file_root, finding->example,
                 finding->count - 1);
}
