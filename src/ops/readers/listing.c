#include "ops/readers/listing.h"

#include "base/alloc.h"
#include "base/error.h"
#include "ops/common/arguments.h"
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

stk_status stk_listing_start(stk_path_table *paths, const char *file_root, const char *file_list)
{
    if (file_root)
        return stk_path_table_init(paths, file_root, strlen(file_root));
    const char *slash = file_list ? strrchr(file_list, '/') : NULL;
    if (slash)
        return stk_path_table_init(paths, file_list, (size_t)(slash + 1 - file_list));
    return stk_path_table_init(paths, "", 0);
}

stk_status stk_listing_add(stk_path_table *paths, stk_strings files, stk_ints labels)
{
    for (int64_t i = 0; i < files.count; i++) {
        const int32_t label = (int32_t)(labels.count ? labels.at[i] : i);
        STK_TRY(stk_error_prefix(stk_path_table_add(paths, files.at[i], label),
                                 "files[%" PRId64 "]: ", i));
    }
    return STK_OK;
}

void stk_listing_finish(stk_workspace *ws, stk_listing *listing, uint64_t fingerprint)
{
    stk_path path;

    listing->fingerprint = fingerprint;
    if (listing->paths.count == 0)
        return;
    stk_path_table_get(&listing->paths, 0, &path);
    stk_expect_data_file(stk_node_storage(ws), path.full);
    stk_path_table_get(&listing->paths, listing->paths.count - 1, &path);
    stk_expect_data_file(stk_node_storage(ws), path.full);
}

void stk_listing_describe(const void *state, stk_reader_info *info)
{
    const stk_listing *listing = state;

    info->epoch_size = (int64_t)listing->paths.count;
    info->fingerprint = listing->fingerprint;
}

void stk_listing_close(void *state)
{
    stk_listing *listing = state;

    if (listing)
        stk_path_table_free(&listing->paths);
    stk_free(listing);
}

stk_status stk_give_file_bytes(stk_workspace *ws, const stk_file *file)
{
    if (file->size == 0)
        return stk_fail(STK_ERROR_DATA, "\"%s\" is empty", file->path);
    stk_shape_output(ws, 0, STK_UINT8, 1, &file->size);
    STK_TRY(stk_allocate_output(ws, 0));
    return stk_file_read(file, 0, stk_output(ws, 0)->data, file->size);
}

stk_status stk_listing_read(stk_workspace *ws, const stk_path_table *paths, int64_t index,
                            stk_file_consumer *consume)
{
    stk_path path;
    stk_file file;

    stk_path_table_get(paths, (size_t)index, &path);
    STK_TRY(stk_set_source(ws, path.full, (int)(path.listed - path.full)));
    STK_TRY(stk_file_open(&file, stk_node_storage(ws), path.full));
    const stk_status status = consume(ws, &file);
    stk_file_close(&file);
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
