#include "api/storages.h"

#include "api/plugins.h"
#include "api/remote.h"

#include <string.h>

stk_status stk_find_storage(const char *scheme, const stk_storage **storage)
{
    for (int i = 0; (*storage = stk_plugin_storage(i)); i++)
        if (strcmp((*storage)->scheme, scheme) == 0)
            return STK_OK;
    return stk_find_remote_storage(scheme, storage);
}
