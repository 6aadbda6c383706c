#include "storage/router.h"

#include "base/address.h"
#include "base/alloc.h"
#include "base/error.h"
#include "storage/local.h"

#include <string.h>
#include <unistd.h>

typedef struct {
    const stk_storage *storage;
    void *handle;
} routed_file;

/* To the file system, "a://b" is a name like any other. */
static bool is_local_anyway(const stk_router *router, const char *scheme, const char *name)
{
    if (stk_is_built_in_scheme(scheme))
        return false;
    stk_keep_error(true);
    const stk_status status = router->local.stat(router->local.context, name, &(stk_file_info){0});
    stk_keep_error(false);
    return status == STK_OK;
}

stk_status stk_route(const stk_router *router, const char *name, const stk_storage **storage)
{
    char scheme[STK_SCHEME_SIZE];

    *storage = &router->local;
    if (!stk_get_scheme(name, scheme) || is_local_anyway(router, scheme, name))
        return STK_OK;
    STK_TRY(stk_error_prefix(router->find(scheme, storage), "cannot read \"%s\": ", name));
    if (*storage)
        return STK_OK;
    stk_fail(STK_ERROR_IO,
             "cannot read \"%s\": there is no such file, and no storage for %s://. Stoker has "
             "http, https and s3; its Python package asks fsspec for others",
             name, scheme);
    stk_flag_error(STK_ERROR_IO, STK_NOT_FOUND);
    return STK_ERROR_IO;
}

/* Where one call goes. A service is reached through the files that stand for its objects. */
typedef struct {
    const stk_storage *storage;
    void *context;
    stk_object object;
} route;

static stk_status find_route(const stk_router *router, const char *name, route *to)
{
    STK_TRY(stk_route(router, name, &to->storage));
    to->context = to->storage->context;
    if (to->storage->request) {
        to->object = stk_find_object(router->remote, to->storage, name);
        to->storage = &stk_remote_files;
        to->context = &to->object;
    }
    return STK_OK;
}

static stk_status route_stat(void *router, const char *name, stk_file_info *info)
{
    route to;

    STK_TRY(find_route(router, name, &to));
    return to.storage->stat(to.context, name, info);
}

static stk_status route_open(void *router, const char *name, void **handle, stk_file_info *info)
{
    routed_file *file = NULL;
    route to;

    STK_TRY(find_route(router, name, &to));
    STK_TRY(STK_NEW(file, 1));
    file->storage = to.storage;
    const stk_status status = to.storage->open(to.context, name, &file->handle, info);
    if (status == STK_OK)
        *handle = file;
    else
        stk_free(file);
    return status;
}

static stk_status route_read(void *handle, int64_t offset, void *to, int64_t bytes)
{
    const routed_file *file = handle;

    return file->storage->read(file->handle, offset, to, bytes);
}

static void route_close(void *handle)
{
    const routed_file *file = handle;

    file->storage->close(file->handle);
    stk_free(file);
}

static stk_status route_list(void *router, const char *name, stk_entry_visitor *visit,
                             void *visitor)
{
    route to;

    STK_TRY(find_route(router, name, &to));
    if (!to.storage->list)
        return stk_fail(STK_ERROR_ARGUMENT, "cannot list \"%s\": %s:// has no folders", name,
                        to.storage->scheme);
    return to.storage->list(to.context, name, visit, visitor);
}

void stk_router_init(stk_router *router, stk_storage_finder *find, stk_remote *remote)
{
    router->storage = (stk_storage){.size = sizeof(stk_storage),
                                    .context = router,
                                    .stat = route_stat,
                                    .open = route_open,
                                    .read = route_read,
                                    .close = route_close,
                                    .list = route_list};
    router->local = stk_local_storage;
    /* NULL if the folder has been removed, and then no relative name can be found. */
    router->local.context = getcwd(router->working_directory, sizeof router->working_directory);
    router->find = find;
    router->remote = remote;
}
