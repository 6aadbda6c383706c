/* What a thread is at work on, for another that wonders why it takes so long. */
#ifndef STK_WORKSPACE_THREAD_STATUS_H
#define STK_WORKSPACE_THREAD_STATUS_H

#include <pthread.h>
#include <stdatomic.h>

struct stk_instance;

/* One thread writes it, and any may read it. */
typedef struct stk_thread_status {
    _Atomic(const struct stk_instance *) node; /* NULL between samples */
    _Atomic(const char *) source;              /* the sample's file, once that is known */
    pthread_mutex_t source_lock;               /* whoever holds it keeps that text from going */
    atomic_uint steps;                         /* changes as long as the thread gets on */
} stk_thread_status;

/* `source` may be NULL, and must otherwise last until it is forgotten. */
static inline void stk_thread_status_set(stk_thread_status *here, const struct stk_instance *node,
                                         const char *source)
{
    const unsigned steps = atomic_load_explicit(&here->steps, memory_order_relaxed);

    atomic_store_explicit(&here->steps, steps + 1, memory_order_relaxed);
    atomic_store_explicit(&here->node, node, memory_order_release);
    if (source)
        atomic_store_explicit(&here->source, source, memory_order_release);
}

static inline void stk_thread_status_clear_source(stk_thread_status *here)
{
    if (!atomic_load_explicit(&here->source, memory_order_relaxed))
        return;
    pthread_mutex_lock(&here->source_lock);
    atomic_store_explicit(&here->source, NULL, memory_order_relaxed);
    pthread_mutex_unlock(&here->source_lock);
}

#endif
