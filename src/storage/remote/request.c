#include "base/arith.h"
#include "base/error.h"
#include "base/random.h"
#include "os/clock.h"
#include "os/entropy.h"
#include "storage/remote/remote.h"

#include <math.h>

/* In seconds. */
#define FIRST_PAUSE 0.04
#define LONGEST_PAUSE 4.0
#define FIRST_STALL 8.0 /* It grows with each try, for a server that really takes that long. */
#define QUIET_TIME 3.0  /* A busy service refuses some calls, which is not worth a warning. */

/* A read that has failed ahead of its worker is done again, and need not wait as long again. */
#define GIVEN_UP_NS INT64_C(10000000000)

typedef struct {
    int count;        /* that have failed in a row */
    int64_t since_ns; /* the first of them */
} tries;

static stk_given_up *record_of(const stk_object *object)
{
    return &object->remote->given_up[object->id.key.low % STK_REMEMBERED_FAILURES];
}

static tries first_failure(const stk_object *object, int64_t now)
{
    pthread_mutex_lock(&object->remote->lock);
    const stk_given_up before = *record_of(object);
    pthread_mutex_unlock(&object->remote->lock);
    if (before.key == object->id.key.high && now < before.until_ns)
        return (tries){before.tries, before.since_ns};
    return (tries){0, now};
}

static stk_status give_up(const stk_object *object, tries t, double seconds, stk_status status)
{
    pthread_mutex_lock(&object->remote->lock);
    stk_given_up *record = record_of(object);
    if (record->since_ns != t.since_ns)
        *record = (stk_given_up){object->id.key.high, 0, t.since_ns, stk_now_ns() + GIVEN_UP_NS};
    record->tries = t.count;
    pthread_mutex_unlock(&object->remote->lock);
    stk_error_suffix(status, " (tried %d time%s in %.1f s)", t.count, t.count == 1 ? "" : "s",
                     seconds);
    return stk_flag_error(status, STK_UNAVAILABLE);
}

/* The jitter keeps a thousand ranks from coming back at one moment. */
static double pause_after(int failures, double retry_after)
{
    const double longest = fmin(ldexp(FIRST_PAUSE, STK_MIN(failures - 1, 16)), LONGEST_PAUSE);

    return fmax(retry_after, longest / 2) + stk_uniform_of(stk_entropy()) * longest / 2;
}

/* Gives STK_OK once it is time for the next try. */
static stk_status await_next_try(const stk_call_to_service *call, tries *t, stk_status status)
{
    stk_backoff *backoff = call->object->remote->backoff;
    const int64_t now = stk_now_ns();

    if (t->count == 0)
        *t = first_failure(call->object, now);
    t->count++;
    const double spent = 1e-9 * (double)(now - t->since_ns);
    const double left = backoff->options->retry_seconds - spent;
    if (left <= 0)
        return give_up(call->object, *t, spent, status);
    if (spent > QUIET_TIME)
        stk_backoff_warn(backoff);
    const double pause = fmin(pause_after(t->count, call->request.retry_after), left);
    return stk_backoff_sleep(backoff, now + (int64_t)(1e9 * pause));
}

static stk_status poll_request(stk_request *request)
{
    return stk_backoff_check(((stk_call_to_service *)request)->object->remote->backoff);
}

static stk_status try_once(stk_call_to_service *call, int failures)
{
    const stk_object *object = call->object;
    const double limit = (double)object->remote->backoff->options->stall_seconds;

    call->has_advanced = false;
    call->request.size = sizeof(stk_request);
    call->request.name = object->name;
    call->request.poll = poll_request;
    call->request.stall_seconds = fmin(FIRST_STALL * (1 + failures), limit);
    call->request.retry_after = 0;
    if (call->prepare)
        call->prepare(call);
    STK_TRY(poll_request(&call->request));
    const stk_status status = object->service->request(object->service->context, &call->request);
    return call->is_done ? STK_OK : status;
}

static stk_status keep_trying(stk_call_to_service *call, int64_t *count)
{
    for (tries t = {0};;) {
        const stk_status status = try_once(call, t.count);
        const unsigned flags = stk_last_error_info()->flags;
        ++*count;
        if (status == STK_OK || (flags & STK_CHANGED))
            return status;
        if (!(flags & STK_RETRYABLE))
            return status != STK_ERROR_IO ? status
                                          : stk_error_suffix(status, " (tried %d time%s)",
                                                             t.count + 1, t.count ? "s" : "");
        if (call->has_advanced)
            t = (tries){0};
        else
            STK_TRY(await_next_try(call, &t, status));
    }
}

stk_status stk_call_service(stk_call_to_service *call)
{
    const int64_t start = stk_now_ns();
    int64_t count = 0;
    const stk_status status = keep_trying(call, &count);

    stk_note_service(call->object->remote, call->object->service);
    stk_add_traffic(call->object->remote,
                    (stk_traffic){count, count - 1, .network_ns = stk_now_ns() - start});
    return status;
}

/* Looking and listing. */

typedef struct {
    stk_call_to_service call;
    stk_file_info *info;
    stk_entry_visitor *visit;
    void *visitor;
} inquiry;

static stk_status take_info(stk_request *request, const stk_file_info *info, bool ignores_range)
{
    const inquiry *asked = (inquiry *)request;

    (void)ignores_range;
    *asked->info = *info;
    if (info->kind != STK_FILE_REGULAR)
        return STK_OK;
    STK_TRY(stk_confirm_object(asked->call.object, info));
    asked->info->version = asked->call.object->id.version;
    return STK_OK;
}

stk_status stk_stat_object(stk_object *object, stk_file_info *info)
{
    inquiry asked = {{{.kind = STK_REQUEST_STAT, .begin = take_info}, .object = object},
                     .info = info};

    return stk_call_service(&asked.call);
}

static stk_status pass_entry(stk_request *request, const char *name, stk_file_kind kind)
{
    const inquiry *asked = (inquiry *)request;

    return asked->visit(asked->visitor, name, kind);
}

stk_status stk_list_objects(stk_object *folder, stk_entry_visitor *visit, void *visitor)
{
    inquiry asked = {
        {{.kind = STK_REQUEST_LIST, .visit = pass_entry}, .object = folder}, NULL, visit, visitor};

    do
        STK_TRY(stk_call_service(&asked.call));
    while (asked.call.request.page[0]);
    return STK_OK;
}
