#include "storage/backoff.h"

#include "base/arith.h"
#include "base/error.h"
#include "os/clock.h"
#include "os/thread.h"

#define REPORT_NS INT64_C(100000000)
#define WARNING_NS INT64_C(30000000000)

static const char task[] = "Reading the data set";

void stk_backoff_init(stk_backoff *backoff, const stk_options *options)
{
    *backoff = (stk_backoff){.options = options,
                             .is_building = options->progress != NULL,
                             .builder = pthread_self(),
                             .next_report_ns = stk_now_ns() + REPORT_NS,
                             .lock = PTHREAD_MUTEX_INITIALIZER};
    stk_cond_init(&backoff->wake);
}

void stk_backoff_end_build(stk_backoff *backoff)
{
    if (backoff->has_reported && !backoff->is_cancelled)
        backoff->options->progress(backoff->options->progress_context, task, 1);
    backoff->is_building = false;
}

void stk_backoff_destroy(stk_backoff *backoff)
{
    pthread_cond_destroy(&backoff->wake);
    pthread_mutex_destroy(&backoff->lock);
}

void stk_backoff_cancel(stk_backoff *backoff)
{
    pthread_mutex_lock(&backoff->lock);
    backoff->is_cancelled = true;
    pthread_cond_broadcast(&backoff->wake);
    pthread_mutex_unlock(&backoff->lock);
}

static bool is_builder(const stk_backoff *backoff)
{
    return backoff->is_building && pthread_equal(backoff->builder, pthread_self());
}

stk_status stk_backoff_poll(stk_backoff *backoff)
{
    if (!is_builder(backoff) || stk_now_ns() < backoff->next_report_ns)
        return STK_OK;
    backoff->next_report_ns = stk_now_ns() + REPORT_NS;
    backoff->has_reported = true;
    if (backoff->options->progress(backoff->options->progress_context, task, 0))
        return STK_OK;
    stk_backoff_cancel(backoff);
    return stk_fail(STK_ERROR_CALLBACK, "the build was cancelled");
}

stk_status stk_backoff_check(stk_backoff *backoff)
{
    return backoff->is_cancelled ? stk_fail(STK_ERROR_STATE, "the pipeline was stopped")
                                 : stk_backoff_poll(backoff);
}

static void sleep_until(stk_backoff *backoff, int64_t until_ns)
{
    pthread_mutex_lock(&backoff->lock);
    while (!backoff->is_cancelled && stk_cond_wait_until(&backoff->wake, &backoff->lock, until_ns))
        continue;
    pthread_mutex_unlock(&backoff->lock);
}

stk_status stk_backoff_sleep(stk_backoff *backoff, int64_t until_ns)
{
    do {
        sleep_until(backoff, STK_MIN(until_ns, stk_now_ns() + REPORT_NS));
        STK_TRY(stk_backoff_check(backoff));
    } while (stk_now_ns() < until_ns);
    return STK_OK;
}

void stk_backoff_warn(stk_backoff *backoff)
{
    const int64_t now = stk_now_ns();

    pthread_mutex_lock(&backoff->lock);
    const bool is_due = now >= backoff->next_warning_ns;
    if (is_due)
        backoff->next_warning_ns = now + WARNING_NS;
    pthread_mutex_unlock(&backoff->lock);
    if (is_due)
        stk_warn_pipeline(backoff->options,
                          "storage is failing, so reads are retried for up to %g s: %s",
                          backoff->options->retry_seconds, stk_last_error_info()->cause);
}
