#include "formats/shards/extensions.h"

#include "base/alloc.h"

#include <stdio.h>
#include <string.h>

static const char *after_first(const char *set)
{
    const char *end = strchrnul(set, '/');

    return *end ? end + 1 : end;
}

static bool has(const char *set, const char *extension, size_t length)
{
    for (; *set; set = after_first(set))
        if (strcspn(set, "/") == length && memcmp(set, extension, length) == 0)
            return true;
    return false;
}

void stk_add_extension(char *set, size_t size, const char *extension)
{
    const size_t used = strlen(set), length = strlen(extension);

    if (length > 0 && used + 1 + length < size && !has(set, extension, length))
        stpcpy(stpcpy(set + used, used ? "/" : ""), extension);
}

bool stk_next_extension(const char **set, char *extension, size_t size)
{
    if (!**set)
        return false;
    snprintf(extension, size, "%.*s", (int)strcspn(*set, "/"), *set);
    *set = after_first(*set);
    return true;
}

stk_status stk_keep_common_extensions(char **common, const char *set)
{
    if (!*common)
        return (*common = stk_strdup(set)) ? STK_OK : STK_ERROR_MEMORY;
    char *to = *common;
    for (const char *at = *common, *next = NULL; *at; at = next) {
        const size_t length = strcspn(at, "/");
        next = after_first(at);
        if (!has(set, at, length))
            continue;
        if (to > *common)
            *to++ = '/';
        to = (char *)memmove(to, at, length) + length;
    }
    *to = '\0';
    return STK_OK;
}
