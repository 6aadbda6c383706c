/* Where the cache is and how large, from the options or else the environment. */
#include "base/alloc.h"
#include "base/env.h"
#include "base/error.h"
#include "storage/cache/internal.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_BYTES (INT64_C(32) << 30)

enum { MIN_BYTES = 64 << 10 }; /* An empty cache takes a few blocks. */

static const char *if_absolute(const char *path)
{
    return path && *path == '/' ? path : NULL;
}

/* Gives what snprintf() does, and 0 if there is no folder. */
static int find_folder(const char *given, char folder[PATH_MAX])
{
    const char *caches = if_absolute(stk_env_secure_text("XDG_CACHE_HOME"));
    const char *home = if_absolute(stk_env_secure_text("HOME"));
    char here[PATH_MAX];

    if (!given || !*given)
        given = stk_env_secure_text("STOKER_CACHE");
    if (given && home && strncmp(given, "~/", 2) == 0) /* as no shell has expanded it */
        return snprintf(folder, PATH_MAX, "%s%s", home, given + 1);
    if (given && *given != '/' && getcwd(here, sizeof here))
        return snprintf(folder, PATH_MAX, "%s/%s", here, given);
    if (given)
        return snprintf(folder, PATH_MAX, "%s", given);
    if (caches)
        return snprintf(folder, PATH_MAX, "%s/stoker", caches);
    return home ? snprintf(folder, PATH_MAX, "%s/.cache/stoker", home) : 0;
}

stk_status stk_cache_read_settings(const stk_options *options, stk_cache_settings *settings)
{
    int64_t bytes = options->cache_bytes;

    if (bytes == 0) {
        bytes = DEFAULT_BYTES;
        STK_TRY(stk_env_int("STOKER_CACHE_BYTES", 0, INT64_MAX, &bytes));
    }
    const int length = bytes < MIN_BYTES ? 0 : find_folder(options->cache, settings->folder);
    if (length >= PATH_MAX)
        return stk_fail(STK_ERROR_ARGUMENT, "the name of the cache's folder is too long");
    settings->budget = length > 0 ? bytes : 0;
    return STK_OK;
}

stk_status stk_cache_open(const stk_options *options, stk_cache **cache)
{
    stk_cache_settings settings = {0};

    *cache = NULL;
    STK_TRY(stk_cache_read_settings(options, &settings));
    if (settings.budget == 0)
        return STK_OK;
    STK_TRY(STK_NEW(*cache, 1));
    (*cache)->options = options;
    (*cache)->settings = settings;
    (*cache)->folder = -1;
    return STK_OK;
}

void stk_cache_close(stk_cache *cache)
{
    if (cache)
        stk_cache_close_file(cache->folder);
    stk_free(cache);
}

int64_t stk_cache_budget(const stk_cache *cache)
{
    return cache ? cache->settings.budget : 0;
}
