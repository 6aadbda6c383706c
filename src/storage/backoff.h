/* The pauses between tries, which all of a pipeline's nodes share, so that one call ends them all.
 */
#ifndef STK_STORAGE_BACKOFF_H
#define STK_STORAGE_BACKOFF_H

#include <pthread.h>
#include <stoker/stoker.h>

typedef struct stk_backoff {
    const stk_options *options;

    /* The thread that builds the pipeline tells `progress` that it is alive whenever it uses
     * storage, which is how a long listing hears Ctrl-C. Only that thread changes these. */
    _Atomic(bool) is_building;
    pthread_t builder;
    int64_t next_report_ns;
    bool has_reported;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t wake;
    _Atomic(bool) is_cancelled; /* may be read without it */
    int64_t next_warning_ns;
} stk_backoff;

void stk_backoff_init(stk_backoff *backoff, const stk_options *options); /* on the builder */
void stk_backoff_end_build(stk_backoff *backoff);
void stk_backoff_destroy(stk_backoff *backoff);

/* From now on, nothing waits: each failure is final. */
void stk_backoff_cancel(stk_backoff *backoff);

/* These fail if the user wants the build to end, and the last two once it has been cancelled. */
stk_status stk_backoff_poll(stk_backoff *backoff);
stk_status stk_backoff_check(stk_backoff *backoff);
stk_status stk_backoff_sleep(stk_backoff *backoff, int64_t until_ns);

/* Warns that the thread's error is being retried, unless it has warned lately. */
void stk_backoff_warn(stk_backoff *backoff);

#endif
