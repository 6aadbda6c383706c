/* A wrapper that tries a failing call again, after longer and longer pauses, for `retry_seconds`.
 * Before it reads again it opens the file again, since the handle may have gone stale. */
#ifndef STK_STORAGE_RETRY_H
#define STK_STORAGE_RETRY_H

#include "storage/backoff.h"
#include "storage/outage.h"

#include <stdatomic.h>

typedef struct stk_retrying {
    stk_storage storage;
    const stk_storage *inner;
    stk_backoff *backoff;
    stk_outage_detector outages;
    /* What is opened at build, such as a file list, may lie far from the samples. */
    atomic_bool reads_samples;
    /* A call has used up its time. Until a read succeeds, the others do not wait as long again. */
    atomic_bool gave_up;
} stk_retrying;

/* It must not be moved. */
void stk_retrying_init(stk_retrying *wrapper, const stk_storage *inner, stk_backoff *backoff);

/* Fails if the user has cancelled the build, or stopped the pipeline. It is for long work between
 * two calls on a node's storage. */
stk_status stk_check_cancelled(const stk_storage *storage);

#endif
