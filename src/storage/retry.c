#include "storage/retry.h"

#include "base/address.h"
#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"
#include "os/clock.h"

#define FIRST_PAUSE_NS INT64_C(10000000)
#define LONGEST_PAUSE_NS INT64_C(1000000000)

typedef struct {
    int count;
    int64_t since_ns; /* the first failure */
} tries;

static stk_status give_up(stk_retrying *wrapper, const tries *t, stk_status status)
{
    wrapper->gave_up = true;
    return stk_error_suffix(status, " (tried %d times in %.1f s)", t->count,
                            1e-9 * (double)(stk_now_ns() - t->since_ns));
}

/* Takes the result of a try. Gives true once it is time for the next, or else leaves the last word
 * in `status`. The second try comes at once, and mends a stale handle without a warning. */
static bool try_again(stk_retrying *wrapper, tries *t, stk_status *status)
{
    const double seconds = wrapper->backoff->options->retry_seconds;
    const unsigned flags = stk_last_error_info()->flags & (STK_RETRYABLE | STK_UNAVAILABLE);

    if (*status == STK_OK || flags != STK_RETRYABLE || seconds < 0) /* Services have their own. */
        return false;
    const int64_t now = stk_now_ns();
    if (++t->count == 1) {
        t->since_ns = now;
        return true;
    }
    const double left_ns = 1e9 * seconds - (double)(now - t->since_ns);
    if (left_ns <= 0 || wrapper->gave_up) {
        *status = give_up(wrapper, t, *status);
        return false;
    }
    stk_backoff_warn(wrapper->backoff);
    const int64_t pause = STK_MIN(FIRST_PAUSE_NS << STK_MIN(t->count - 2, 16), LONGEST_PAUSE_NS);
    *status = stk_backoff_sleep(wrapper->backoff, now + (int64_t)STK_MIN((double)pause, left_ns));
    return *status == STK_OK;
}

static stk_status retry_stat(void *context, const char *name, stk_file_info *info)
{
    stk_retrying *wrapper = context;
    stk_status status = STK_OK;
    tries t = {0};

    STK_TRY(stk_backoff_poll(wrapper->backoff));
    do
        status = wrapper->inner->stat(wrapper->inner->context, name, info);
    while (try_again(wrapper, &t, &status));
    return status;
}

/* Files. */

typedef struct {
    stk_retrying *wrapper;
    const char *name;
    uint64_t version;
    bool is_open;
    void *handle;
} retried_file;

static stk_status open_inner(retried_file *file, stk_file_info *info)
{
    const stk_storage *inner = file->wrapper->inner;
    const stk_status status = inner->open(inner->context, file->name, &file->handle, info);

    file->is_open = status == STK_OK;
    return status;
}

static void close_inner(retried_file *file)
{
    if (file->is_open)
        file->wrapper->inner->close(file->handle);
    file->is_open = false;
}

static bool is_missing(stk_status status)
{
    return status != STK_OK && (stk_last_error_info()->flags & STK_NOT_FOUND);
}

static stk_status open_once(retried_file *file, stk_file_info *info)
{
    stk_retrying *wrapper = file->wrapper;
    stk_status status = open_inner(file, info);

    if (!is_missing(status) || stk_scheme_length(file->name) > 0)
        return status;
    if (stk_is_storage_away(&wrapper->outages, wrapper->inner))
        return stk_flag_error(status, STK_RETRYABLE);
    return open_inner(file, info); /* It may have come back between the two looks. */
}

static stk_status retry_open(void *context, const char *name, void **handle, stk_file_info *info)
{
    stk_retrying *wrapper = context;
    retried_file *file = NULL;
    stk_status status = STK_OK;
    tries t = {0};

    STK_TRY(stk_backoff_poll(wrapper->backoff));
    STK_TRY(STK_NEW(file, 1));
    *file = (retried_file){.wrapper = wrapper, .name = name};
    do
        status = open_once(file, info);
    while (try_again(wrapper, &t, &status));
    if (status != STK_OK) {
        stk_free(file);
        return status;
    }
    if (wrapper->reads_samples) {
        stk_note_data_file(&wrapper->outages, wrapper->inner, name);
        wrapper->outages.file_volume = info->volume;
    }
    file->version = info->version;
    *handle = file;
    return STK_OK;
}

/* What was read before must not be joined to the bytes of another version. */
static stk_status reopen(retried_file *file)
{
    stk_file_info info = {0};

    STK_TRY(open_once(file, &info));
    if (info.version == file->version)
        return STK_OK;
    close_inner(file);
    return stk_fail(STK_ERROR_IO, "\"%s\" was replaced while it was being read", file->name);
}

static stk_status retry_read(void *handle, int64_t offset, void *to, int64_t bytes)
{
    retried_file *file = handle;
    stk_status status = STK_OK;
    tries t = {0};

    STK_TRY(stk_backoff_poll(file->wrapper->backoff));
    do {
        status = file->is_open ? STK_OK : reopen(file);
        if (status == STK_OK)
            status = file->wrapper->inner->read(file->handle, offset, to, bytes);
        if (status != STK_OK)
            close_inner(file);
    } while (try_again(file->wrapper, &t, &status));
    if (status == STK_OK && file->wrapper->gave_up)
        file->wrapper->gave_up = false;
    return status;
}

static void retry_close(void *file)
{
    close_inner(file);
    stk_free(file);
}

/* Folders. A second listing may come in another order, so one that has begun is not retried. */

typedef struct {
    stk_backoff *backoff;
    stk_entry_visitor *visit;
    void *visitor;
    bool has_begun;
} listing;

static stk_status pass_entry(void *context, const char *name, stk_file_kind kind)
{
    listing *l = context;

    l->has_begun = true;
    STK_TRY(stk_backoff_poll(l->backoff));
    return l->visit(l->visitor, name, kind);
}

static stk_status retry_list(void *context, const char *name, stk_entry_visitor *visit,
                             void *visitor)
{
    stk_retrying *wrapper = context;
    listing l = {wrapper->backoff, visit, visitor, false};
    stk_status status = STK_OK;
    tries t = {0};

    STK_TRY(stk_backoff_poll(wrapper->backoff));
    do
        status = wrapper->inner->list(wrapper->inner->context, name, pass_entry, &l);
    while (!l.has_begun && try_again(wrapper, &t, &status));
    return status;
}

stk_status stk_check_cancelled(const stk_storage *storage)
{
    const stk_retrying *wrapper = storage->context;

    return storage->read == retry_read ? stk_backoff_check(wrapper->backoff) : STK_OK;
}

void stk_retrying_init(stk_retrying *wrapper, const stk_storage *inner, stk_backoff *backoff)
{
    *wrapper = (stk_retrying){.storage = {.size = sizeof(stk_storage),
                                          .context = wrapper,
                                          .stat = retry_stat,
                                          .open = retry_open,
                                          .read = retry_read,
                                          .close = retry_close,
                                          .list = retry_list},
                              .inner = inner,
                              .backoff = backoff,
                              .outages.lock = PTHREAD_MUTEX_INITIALIZER};
}
