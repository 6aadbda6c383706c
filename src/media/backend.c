#include "media/backend.h"

#include "os/library.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stoker/plugin.h>
#include <string.h>

#define LIBRARY "libstoker_media.so"

static _Atomic(const stk_media_backend *) current;

static stk_status fail_to_load(const char *subject)
{
    const char *cause = dlerror();
    const bool is_built = cause && !strstr(cause, LIBRARY ": cannot open");

    return stk_fail(STK_ERROR_STATE, "%s needs " LIBRARY ", which cannot be loaded (%s); %s",
                    subject, cause ? cause : "it is no plug-in",
                    is_built ? "install the version of FFmpeg that it was built with"
                             : "build Stoker from source with FFmpeg 5.1 or later, which Debian "
                               "calls libavformat-dev, libavcodec-dev and libswresample-dev");
}

stk_status stk_find_media_backend(const char *subject, const stk_media_backend **backend)
{
    if (!current) {
        void *library = stk_open_sibling_library(LIBRARY);
        const stk_plugin_manifest *manifest = library ? dlsym(library, "stk_plugin") : NULL;
        const stk_media_backend *none = NULL;
        if (!manifest)
            return fail_to_load(subject);
        atomic_compare_exchange_strong(&current, &none, manifest->begin->descriptor);
    }
    *backend = current;
    return STK_OK;
}

void stk_set_media_backend(const stk_media_backend *backend)
{
    current = backend;
}
