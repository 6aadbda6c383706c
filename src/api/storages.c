#include "api/storages.h"

#include "api/plugins.h"

#include <string.h>

stk_status stk_find_storage(const char *scheme, const stk_storage **storage)
{
    for (int i = 0; (*storage = stk_plugin_storage(i)); i++)
        if (strcmp((*storage)->scheme, scheme) == 0)
            break;
    return STK_OK;
}
