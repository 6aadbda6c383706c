#include "base/env.h"

#include "base/error.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

const char *stk_env_text(const char *name)
{
    const char *text = getenv(name);

    return text && *text ? text : NULL;
}

stk_status stk_env_int(const char *name, int64_t least, int64_t greatest, int64_t *value)
{
    const char *text = stk_env_text(name);
    char *end = NULL;

    if (!text)
        return STK_OK;
    errno = 0;
    const int64_t number = strtoll(text, &end, 10);
    if (errno || *end || number < least || number > greatest)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "%s must be a whole number from %" PRId64 " to %" PRId64 ", not '%s'", name,
                        least, greatest, text);
    *value = number;
    return STK_OK;
}
