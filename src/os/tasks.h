/* Numbered tasks that mostly wait, such as requests, on threads of their own. */
#ifndef STK_OS_TASKS_H
#define STK_OS_TASKS_H

#include <stoker/types.h>

typedef struct stk_tasks {
    size_t count;
    void *context;
    stk_status (*run)(void *context, size_t number);
    stk_status (*poll)(void *context); /* on the caller's thread, several times a second */
} stk_tasks;

/* Starts them in order, until one or `poll` fails. Gives the first error once all have ended. */
stk_status stk_run_tasks(const stk_tasks *tasks);

#endif
