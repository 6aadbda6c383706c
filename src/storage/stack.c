#include "storage/stack.h"

#include "base/address.h"
#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"

#include <stdio.h>
#include <string.h>

stk_status stk_pipeline_storage_init(stk_pipeline_storage *base, const stk_options *options,
                                     stk_storage_finder *find)
{
    stk_router_init(&base->router, find, &base->remote);
    stk_backoff_init(&base->backoff, options);
    return stk_remote_init(&base->remote, &base->backoff);
}

void stk_pipeline_storage_destroy(stk_pipeline_storage *base)
{
    stk_remote_destroy(&base->remote);
    stk_backoff_destroy(&base->backoff);
}

stk_status stk_storage_stack_create(stk_pipeline_storage *base, stk_storage_stack **stack)
{
    STK_TRY(STK_NEW(*stack, 1));
    (*stack)->base = base;
    stk_retrying_init(&(*stack)->retrying, &base->router.storage, &base->backoff);
    stk_open_files_init(&(*stack)->open_files, &(*stack)->retrying.storage);
    return STK_OK;
}

void stk_storage_stack_destroy(stk_storage_stack *stack)
{
    if (stack)
        stk_open_files_destroy(&stack->open_files);
    stk_free(stack);
}

static stk_pipeline_storage *base_of(const stk_storage *storage)
{
    return ((stk_storage_stack *)storage->context)->base;
}

const stk_options *stk_storage_options(const stk_storage *storage)
{
    return base_of(storage)->backoff.options;
}

stk_cache *stk_storage_cache(const stk_storage *storage)
{
    return base_of(storage)->remote.cache;
}

stk_backoff *stk_storage_backoff(const stk_storage *storage)
{
    return &base_of(storage)->backoff;
}

void stk_expect_data_file(const stk_storage *storage, const char *path)
{
    stk_retrying *wrapper = storage->context;

    stk_note_data_file(&wrapper->outages, wrapper->inner, path);
}

/* False if the file is no service's. If it has no storage at all, reading it will say so. */
static bool find_object(const stk_storage *storage, const char *path, stk_object *object)
{
    stk_pipeline_storage *base = base_of(storage);
    const stk_storage *found = NULL;

    stk_keep_error(true);
    const bool is_remote = stk_route(&base->router, path, &found) == STK_OK && found->request;
    stk_keep_error(false);
    if (is_remote)
        *object = stk_find_object(&base->remote, found, path);
    return is_remote;
}

bool stk_is_remote(const stk_storage *storage, const char *path)
{
    return find_object(storage, path, &(stk_object){0});
}

bool stk_exceeds_cache(const stk_storage *storage, int64_t bytes)
{
    const stk_cache *cache = stk_storage_cache(storage);

    return !cache || bytes > stk_cache_budget(cache);
}

void stk_expect_remote_bytes(const stk_storage *storage, int64_t bytes)
{
    enum { DWARFING_RATIO = 20 };
    const int64_t worth_saving = INT64_C(100) << 30; /* of writes to the disk, in each epoch */
    stk_remote *remote = &base_of(storage)->remote;

    if (bytes > worth_saving && bytes / DWARFING_RATIO > stk_cache_budget(remote->cache))
        remote->dwarfs_cache = true;
}

stk_cache_key stk_locate_file(const stk_storage *storage, const char *path)
{
    const char *folder = base_of(storage)->router.local.context;
    char whole[2 * PATH_MAX];

    if (folder && path[0] != '/' && stk_scheme_length(path) == 0) {
        snprintf(whole, sizeof whole, "%s/%s", folder, path);
        path = whole;
    } else {
        path = stk_address_identity(path, whole);
    }
    return stk_cache_key_of(path, strlen(path));
}

stk_status stk_identify_file(const stk_storage *storage, const char *path, stk_file_info *info)
{
    stk_object object;

    *info = (stk_file_info){0};
    if (!find_object(storage, path, &object) || object.id.size < 0)
        return storage->stat(storage->context, path, info);
    *info = (stk_file_info){.size = object.id.size, .version = object.id.version};
    return STK_OK;
}

stk_status stk_read_up_to(const stk_storage *storage, const char *path, int64_t size,
                          int64_t offset, void *to, int64_t bytes, int64_t *got)
{
    stk_storage_stack *stack = storage->context;
    stk_file_info info = {.size = size};
    stk_object object;

    *got = 0;
    if (find_object(storage, path, &object))
        return stk_read_object(&object, offset, to, bytes, got);
    if (size < 0)
        STK_TRY(stk_identify_file(storage, path, &info));
    bytes = STK_CLAMP(info.size - offset, 0, bytes);
    STK_TRY(stk_open_files_read(&stack->open_files, path, info.size, offset, to, bytes));
    *got = bytes;
    return STK_OK;
}
