#include "os/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

void *stk_open_sibling_library(const char *file_name)
{
    static const char anchor = 0;
    char path[PATH_MAX];
    Dl_info own;

    const char *slash = dladdr(&anchor, &own) ? strrchr(own.dli_fname, '/') : NULL;
    if (slash)
        snprintf(path, sizeof path, "%.*s/%s", (int)(slash - own.dli_fname), own.dli_fname,
                 file_name);
    return dlopen(slash ? path : file_name, RTLD_NOW | RTLD_LOCAL);
}
