/* The plug-in is not registered like a user's, so that one of those can have its schemes. */
#include "api/remote.h"

#include "base/address.h"
#include "os/library.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stoker/plugin.h>
#include <string.h>

#define LIBRARY "libstoker_remote.so"

static _Atomic(const stk_plugin_manifest *) loaded;
static _Atomic(const stk_s3_credential_source *) credential_source;

static stk_status load(const char *scheme)
{
    void *library = stk_open_sibling_library(LIBRARY);
    const stk_plugin_manifest *manifest = library ? dlsym(library, "stk_plugin") : NULL;

    if (!manifest) {
        const char *cause = dlerror();
        const bool is_built = cause && !strstr(cause, LIBRARY ": cannot open");
        return stk_fail(STK_ERROR_STATE, "%s:// needs " LIBRARY ", which cannot be loaded (%s); %s",
                        scheme, cause ? cause : "it is no plug-in",
                        is_built
                            ? "install libcurl 7.68 or later and Expat, which Debian calls "
                              "libcurl4 and libexpat1"
                            : "build Stoker again with libcurl, Expat and libsodium, which Debian "
                              "calls libcurl4-openssl-dev, libexpat1-dev and libsodium-dev");
    }
    loaded = manifest;
    return STK_OK;
}

stk_status stk_find_remote_storage(const char *scheme, const stk_storage **storage)
{
    *storage = NULL;
    if (!stk_is_built_in_scheme(scheme))
        return STK_OK;
    if (!loaded)
        STK_TRY(load(scheme));
    const stk_plugin_manifest *manifest = loaded;
    for (const stk_plugin_entry *entry = manifest->begin; entry < manifest->end; entry++)
        if (strcmp(((const stk_storage *)entry->descriptor)->scheme, scheme) == 0)
            *storage = entry->descriptor;
    return STK_OK;
}

void stk_set_s3_credential_source(const stk_s3_credential_source *source)
{
    credential_source = source;
}

stk_status stk_ask_s3_credential_source(bool after_refusal, stk_s3_credentials *credentials)
{
    const stk_s3_credential_source *source = credential_source;

    return source ? source->get(source->context, after_refusal, credentials) : STK_OK;
}
