/* The storage that passes each name to that of its scheme. */
#ifndef STK_STORAGE_ROUTER_H
#define STK_STORAGE_ROUTER_H

#include "storage/remote/remote.h"

#include <limits.h>

/* Gives the storage of a scheme such as "s3", or NULL if there is none. It may load a module. */
typedef stk_status stk_storage_finder(const char *scheme, const stk_storage **storage);

typedef struct stk_router {
    stk_storage storage;
    stk_storage local;
    stk_storage_finder *find;
    stk_remote *remote;
    char working_directory[PATH_MAX];
} stk_router;

/* Relative names start at the present working directory from now on. It must not be moved. */
void stk_router_init(stk_router *router, stk_storage_finder *find, stk_remote *remote);

/* The storage that has this name: the local one, or that of its scheme. */
stk_status stk_route(const stk_router *router, const char *name, const stk_storage **storage);

#endif
