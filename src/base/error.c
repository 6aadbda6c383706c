#include "base/error.h"

#include "base/shortage.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Fixed in size, so that running out of memory can be reported too. */
static _Thread_local char message[STK_MESSAGE_SIZE];
static _Thread_local int keep_depth;
static _Thread_local int system_code; /* the `errno` behind the message, or 0 */

void stk_keep_error(bool keep)
{
    keep_depth += keep ? 1 : -1;
}

const char *stk_last_error(void)
{
    return message;
}

/* Sets the message to before + text + after. Any of the three may quote the old message. */
static void compose(const char *before, const char *format, va_list args, const char *after)
{
    char text[STK_MESSAGE_SIZE];
    size_t length = strnlen(before, sizeof text - 1);

    memcpy(text, before, length);
    vsnprintf(text + length, sizeof text - length, format, args);
    length = strlen(text);
    const size_t rest = strnlen(after, sizeof text - 1 - length);
    memcpy(text + length, after, rest);
    text[length + rest] = '\0';
    if (keep_depth == 0)
        memcpy(message, text, length + rest + 1);
}

stk_status stk_fail(stk_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    compose("", format, args, "");
    va_end(args);
    system_code = keep_depth ? system_code : 0;
    return status;
}

stk_status stk_error_prefix(stk_status status, const char *format, ...)
{
    if (status == STK_OK)
        return status;
    va_list args;
    va_start(args, format);
    compose("", format, args, message);
    va_end(args);
    return status;
}

stk_status stk_error_suffix(stk_status status, const char *format, ...)
{
    if (status == STK_OK)
        return status;
    va_list args;
    va_start(args, format);
    compose(message, format, args, "");
    va_end(args);
    return status;
}

stk_status stk_fail_errno(const char *format, ...)
{
    const int code = errno;
    char buffer[128];
    va_list args;

    va_start(args, format);
    compose("", format, args, "");
    va_end(args);
    system_code = keep_depth ? system_code : code;
    return stk_error_suffix(code == ENOMEM ? STK_ERROR_MEMORY : STK_ERROR_IO, ": %s",
                            strerror_r(code, buffer, sizeof buffer));
}

bool stk_is_shortage(stk_status status)
{
    return status == STK_ERROR_MEMORY ||
           (status == STK_ERROR_IO && (system_code == EMFILE || system_code == ENFILE));
}
