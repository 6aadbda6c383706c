/* The storage that passes each name to that of its scheme. */
#ifndef STK_STORAGE_ROUTER_H
#define STK_STORAGE_ROUTER_H

#include <limits.h>
#include <stoker/storage.h>

/* Gives the registered kinds of storage one by one, and NULL past the last. */
typedef const stk_storage *stk_storage_registry(int index);

typedef struct stk_router {
    stk_storage storage;
    stk_storage local;
    stk_storage_registry *registry;
    char working_directory[PATH_MAX];
} stk_router;

/* Relative names start at the present working directory from now on. It must not be moved. */
void stk_router_init(stk_router *router, stk_storage_registry *registry);

/* The length of the "SCHEME://" that starts the name, or 0. */
size_t stk_scheme_length(const char *name);

#endif
