#include "api/storages.h"

#include "api/plugins.h"
#include "api/remote.h"
#include "base/sized.h"

#include <stoker/op.h>
#include <string.h>

static stk_storage fallback;

stk_status stk_set_fallback_service(const stk_storage *service)
{
    stk_storage given = {0};

    if (service) {
        STK_TRY(STK_CHECK_SIZE(stk_storage, service));
        stk_widen(&given, sizeof given, service);
        if (!given.request)
            return stk_fail(STK_ERROR_ARGUMENT, "a fallback service needs request");
    }
    fallback = (stk_storage){sizeof fallback, "", given.context, .request = given.request,
                             .close_idle = given.close_idle};
    return STK_OK;
}

stk_status stk_find_storage(const char *scheme, const stk_storage **storage)
{
    for (int i = 0; (*storage = stk_plugin_storage(i)); i++)
        if (strcmp((*storage)->scheme, scheme) == 0)
            return STK_OK;
    STK_TRY(stk_find_remote_storage(scheme, storage));
    if (!*storage && fallback.request)
        *storage = &fallback;
    return STK_OK;
}
