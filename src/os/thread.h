#ifndef STK_OS_THREAD_H
#define STK_OS_THREAD_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Starts a thread that has the caller's limits, and leaves the process's signals to the program's
 * own threads. Gives an errno. */
int stk_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
void stk_thread_set_name(const char *name); /* of the calling thread; at most 15 bytes */

/* How often the calling thread has blocked. Being preempted does not count. */
long stk_thread_sleep_count(void);

/* A condition variable whose deadlines are on the clock of stk_now_ns(). */
void stk_cond_init(pthread_cond_t *cond);
/* Gives false if the deadline came first. */
bool stk_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *lock, int64_t deadline_ns);

#endif
