#include "base/env.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *unless_empty(const char *text)
{
    return text && *text ? text : NULL;
}

const char *stk_env_text(const char *name)
{
    return unless_empty(getenv(name));
}

const char *stk_env_secure_text(const char *name)
{
    return unless_empty(secure_getenv(name));
}

static stk_status refuse(const char *name, int64_t least, int64_t greatest, const char *text)
{
    const stk_status status = stk_fail(STK_ERROR_ARGUMENT, "%s must be a %swhole number", name,
                                       least == 1 ? "positive " : "");

    if (least != 1 && least > INT64_MIN)
        stk_error_suffix(status, ", at least %" PRId64, least);
    if (greatest < INT64_MAX)
        stk_error_suffix(status, ", at most %" PRId64, greatest);
    return stk_error_suffix(status, ", not '%s'", text);
}

stk_status stk_env_int(const char *name, int64_t least, int64_t greatest, int64_t *value)
{
    const char *text = stk_env_text(name);
    char *end = NULL;

    if (!text)
        return STK_OK;
    const int64_t number = strtoll(text, &end, 10); /* which saturates */
    if (*end || number < least || number > greatest)
        return refuse(name, least, greatest, text);
    *value = number;
    return STK_OK;
}
