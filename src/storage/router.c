#include "storage/router.h"

#include "base/address.h"
#include "base/alloc.h"
#include "storage/local.h"

#include <string.h>
#include <unistd.h>

typedef struct {
    const stk_storage *storage;
    void *handle;
} routed_file;

/* An unknown scheme is left to the file system, where "a://b" is a name like any other. */
static const stk_storage *route(const stk_router *router, const char *name)
{
    char scheme[STK_SCHEME_SIZE];
    const stk_storage *storage = NULL;

    if (stk_get_scheme(name, scheme) && router->find(scheme, &storage) == STK_OK && storage)
        return storage;
    return &router->local;
}

static stk_status route_stat(void *router, const char *name, stk_file_info *info)
{
    const stk_storage *storage = route(router, name);

    return storage->stat(storage->context, name, info);
}

static stk_status route_open(void *router, const char *name, void **handle, stk_file_info *info)
{
    const stk_storage *storage = route(router, name);
    routed_file *file = NULL;

    STK_TRY(STK_NEW(file, 1));
    file->storage = storage;
    const stk_status status = storage->open(storage->context, name, &file->handle, info);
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
    const stk_storage *storage = route(router, name);

    if (!storage->list)
        return stk_fail(STK_ERROR_ARGUMENT, "cannot list \"%s\": %s:// has no folders", name,
                        storage->scheme);
    return storage->list(storage->context, name, visit, visitor);
}

void stk_router_init(stk_router *router, stk_storage_finder *find)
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
}
