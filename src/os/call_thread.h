/* A thread that makes calls for others, one at a time, while they wait. It is for code that keeps
 * memory for each thread that it has run on. */
#ifndef STK_OS_CALL_THREAD_H
#define STK_OS_CALL_THREAD_H

#include <stoker/types.h>

typedef struct stk_call_thread stk_call_thread;

/* Starts `*thread` if it is NULL. An error of `function` becomes that of the caller. */
stk_status stk_call_on_thread(stk_call_thread **thread, const char *name,
                              stk_status (*function)(void *context), void *context);
void stk_call_thread_destroy(stk_call_thread *thread); /* accepts NULL */

#endif
