#include "base/error.h"

#include "base/address.h"
#include "base/arith.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_SIZE = 512 };

/* Shared by the copies of an error. */
typedef struct {
    atomic_int references;
    void *data;
    void (*release)(void *data);
} payload;

/* Its texts follow it in memory. */
typedef struct {
    stk_error parts;
    payload *payload;
} saved_error;

/* Fixed in size, so that running out of memory can be reported too. */
typedef struct {
    stk_error parts;
    payload *payload;
    int keep_depth;
    char cause[STK_MESSAGE_SIZE], context[2 * NAME_SIZE], source[2 * PATH_MAX];
    char op[NAME_SIZE], node[NAME_SIZE], origin[PATH_MAX];
    char message[STK_MESSAGE_SIZE];
} thread_error;

static _Thread_local thread_error current = {.parts = {.cause = "", .sample = -1, .index = -1}};
static _Thread_local const stk_error *current_warning;

static const saved_error out_of_memory = {
    .parts = {STK_ERROR_MEMORY, .cause = "out of memory", .sample = -1, .index = -1}};

static void release_payload(payload *shared)
{
    if (!shared || atomic_fetch_sub(&shared->references, 1) > 1)
        return;
    shared->release(shared->data);
    free(shared);
}

/* `text` may be NULL, or lie in the buffer. Too long a text is cut. */
static const char *store(char *buffer, size_t size, const char *text)
{
    if (!text)
        return NULL;
    const size_t length = strnlen(text, size - 1);
    memmove(buffer, text, length);
    buffer[length] = '\0';
    return buffer;
}

#define STORE(field, text) (current.parts.field = store(current.field, sizeof current.field, text))

static void reset(stk_status status, const char *cause)
{
    payload *old = current.payload;

    current.parts = (stk_error){.status = status, .sample = -1, .index = -1};
    current.payload = NULL;
    STORE(cause, cause);
    release_payload(old);
}

/* Whether the error is to be added to. */
static bool is_open(stk_status status)
{
    if (status == STK_OK || current.keep_depth > 0)
        return false;
    current.parts.status = status;
    return true;
}

/* The arguments may quote the present error, so they are never formatted into its buffers. */
#define FORMAT(text, format)                                                                       \
    do {                                                                                           \
        va_list args;                                                                              \
        va_start(args, format);                                                                    \
        vsnprintf(text, sizeof(text), format, args);                                               \
        va_end(args);                                                                              \
        stk_hide_secrets(text);                                                                    \
    } while (0)

static void append(char text[STK_MESSAGE_SIZE], const char *more)
{
    const size_t length = strlen(text);

    store(text + length, STK_MESSAGE_SIZE - length, more);
}

/* Failing. */

stk_status stk_fail(stk_status status, const char *format, ...)
{
    char text[STK_MESSAGE_SIZE];

    FORMAT(text, format);
    if (current.keep_depth == 0)
        reset(status, text);
    return status;
}

static unsigned flags_of(int code)
{
    static const int passing[] = {EIO,        ESTALE,       ETIMEDOUT, EAGAIN,       EBUSY,
                                  ENODEV,     ENXIO,        EREMOTEIO, ENOTCONN,     ESHUTDOWN,
                                  ECONNRESET, ECONNABORTED, EHOSTDOWN, EHOSTUNREACH, ECONNREFUSED,
                                  ENETDOWN,   ENETUNREACH,  ENETRESET};

    for (size_t i = 0; i < STK_COUNT(passing); i++)
        if (code == passing[i])
            return STK_RETRYABLE;
    return code == ENOENT || code == ENOTDIR || code == ELOOP || code == ENAMETOOLONG
               ? STK_NOT_FOUND
               : 0;
}

stk_status stk_fail_errno(const char *format, ...)
{
    const int code = errno;
    const stk_status status = code == ENOMEM ? STK_ERROR_MEMORY : STK_ERROR_IO;
    char text[STK_MESSAGE_SIZE], meaning[128];

    FORMAT(text, format);
    stk_fail(status, "%s: %s", text, strerror_r(code, meaning, sizeof meaning));
    if (is_open(status))
        current.parts.system_code = code;
    return stk_flag_error(status, flags_of(code));
}

void stk_clear_error(void)
{
    reset(STK_OK, "");
}

void stk_keep_error(bool keep)
{
    current.keep_depth += keep ? 1 : -1;
}

/* Adding to an error. */

stk_status stk_flag_error(stk_status status, unsigned flags)
{
    if (is_open(status))
        current.parts.flags |= flags;
    return status;
}

stk_status stk_error_clear_flags(stk_status status, unsigned flags)
{
    if (is_open(status))
        current.parts.flags &= ~flags;
    return status;
}

static void hold_payload(payload *shared)
{
    release_payload(current.payload);
    current.payload = shared;
    current.parts.payload = shared ? shared->data : NULL;
    current.parts.release_payload = shared ? shared->release : NULL;
}

stk_status stk_attach_payload(stk_status status, void *data, void (*release)(void *))
{
    payload *shared = is_open(status) ? malloc(sizeof *shared) : NULL;

    if (!shared) { /* The error still says what went wrong. */
        release(data);
        return status;
    }
    *shared = (payload){1, data, release};
    hold_payload(shared);
    return status;
}

stk_status stk_error_prefix(stk_status status, const char *format, ...)
{
    char text[STK_MESSAGE_SIZE];

    if (!is_open(status))
        return status;
    FORMAT(text, format);
    append(text, current.parts.op ? current.parts.context : current.parts.cause);
    if (current.parts.op)
        STORE(context, text);
    else
        STORE(cause, text);
    return status;
}

stk_status stk_error_suffix(stk_status status, const char *format, ...)
{
    char text[STK_MESSAGE_SIZE];

    if (!is_open(status))
        return status;
    FORMAT(text, format);
    append(current.cause, text);
    current.parts.cause = current.cause;
    return status;
}

stk_status stk_error_set_node(stk_status status, const char *op, const char *node,
                              const char *origin)
{
    if (!is_open(status))
        return status;
    if (current.parts.op) { /* The node ran a pipeline of its own, whose error is the cause. */
        STORE(cause, stk_last_error());
        current.parts.context = NULL;
    }
    STORE(op, op);
    STORE(node, node);
    STORE(origin, origin);
    return status;
}

stk_status stk_error_set_sample(stk_status status, int sample, int64_t index, const char *source)
{
    if (!is_open(status))
        return status;
    current.parts.sample = sample;
    current.parts.index = index;
    if (STORE(source, source))
        stk_hide_secrets(current.source);
    return status;
}

/* Reading it. */

const stk_error *stk_last_error_info(void)
{
    return &current.parts;
}

bool stk_is_shortage(stk_status status)
{
    const int code = current.parts.system_code;

    return status == STK_ERROR_MEMORY ||
           (status == STK_ERROR_IO && (code == EMFILE || code == ENFILE));
}

bool stk_is_out_of_reach(void)
{
    return (current.parts.flags & STK_NOT_FOUND) || current.parts.system_code == EACCES;
}

static void append_between(char *message, const char *before, const char *part, const char *after)
{
    if (!part)
        return;
    append(message, before);
    append(message, part);
    append(message, after);
}

void stk_error_format(const stk_error *error, char message[STK_MESSAGE_SIZE])
{
    const bool repeats_source = error->source && strstr(error->cause, error->source);

    message[0] = '\0';
    append(message, error->context);
    append_between(message, "", error->op, ": ");
    append_between(message, "", repeats_source ? NULL : error->source, ": ");
    append(message, error->cause);
    append_between(message, "\n  in node '", error->node, "'");
    append_between(message, ", defined at ", error->origin, "");
}

const char *stk_last_error(void)
{
    stk_error_format(&current.parts, current.message);
    return current.message;
}

/* Passing it to another thread. */

const stk_error *stk_error_save(stk_status status)
{
    stk_error parts = current.parts;
    const char **texts[] = {&parts.cause, &parts.context, &parts.op,
                            &parts.node,  &parts.origin,  &parts.source};
    size_t bytes = sizeof(saved_error);

    for (size_t i = 0; i < STK_COUNT(texts); i++)
        bytes += *texts[i] ? strlen(*texts[i]) + 1 : 0;
    saved_error *saved = malloc(bytes);
    if (!saved) {
        hold_payload(NULL);
        return &out_of_memory.parts;
    }
    char *end = (char *)(saved + 1);
    for (size_t i = 0; i < STK_COUNT(texts); i++) {
        const char *text = *texts[i];
        if (text) {
            *texts[i] = end;
            end = stpcpy(end, text) + 1;
        }
    }
    saved->parts = parts;
    saved->parts.status = status;
    saved->payload = current.payload;
    current.payload = NULL;
    current.parts.flags = 0; /* A plug-in may return a bare status next. */
    hold_payload(NULL);
    return &saved->parts;
}

stk_status stk_error_raise(const stk_error *saved)
{
    payload *shared = ((const saved_error *)saved)->payload;

    if (current.keep_depth > 0)
        return saved->status;
    if (shared)
        shared->references++;
    current.parts = *saved;
    hold_payload(shared);
    STORE(cause, saved->cause);
    STORE(context, saved->context);
    STORE(op, saved->op);
    STORE(node, saved->node);
    STORE(origin, saved->origin);
    STORE(source, saved->source);
    return saved->status;
}

void stk_error_free(const stk_error *saved)
{
    if (!saved || saved == &out_of_memory.parts)
        return;
    release_payload(((const saved_error *)saved)->payload);
    free((void *)saved);
}

/* Warnings. */

void stk_send_warning(const stk_options *options, const stk_error *warning)
{
    const stk_error *outer = current_warning;
    stk_error parts = *warning;
    char cause[STK_MESSAGE_SIZE], source[PATH_MAX], message[STK_MESSAGE_SIZE];

    if (!options->warn)
        return;
    parts.cause = store(cause, sizeof cause, parts.cause);
    stk_hide_secrets(cause);
    parts.source = parts.source ? stk_without_secrets(parts.source, source) : NULL;
    parts.status = STK_OK;
    stk_error_format(&parts, message);
    current_warning = &parts;
    options->warn(options->warn_context, message);
    current_warning = outer;
}

void stk_warn_pipeline(const stk_options *options, const char *format, ...)
{
    char text[STK_MESSAGE_SIZE];

    FORMAT(text, format);
    stk_send_warning(options, &(stk_error){.cause = text, .sample = -1, .index = -1});
}

const stk_error *stk_warning_info(void)
{
    return current_warning;
}
