/* Numbered tasks that mostly wait, such as requests, on threads of their own. */
#ifndef STK_OS_TASKS_H
#define STK_OS_TASKS_H

#include <stdatomic.h>
#include <stoker/types.h>

enum { STK_MAX_TASK_THREADS = 32 };

/* Between a long task and the thread that waits for it. */
typedef struct stk_task_control {
    atomic_int permille;
    atomic_bool is_cancelled; /* Its result no longer matters. */
} stk_task_control;

typedef struct stk_tasks {
    size_t count;
    int threads; /* at most */
    void *context;
    stk_status (*run)(void *context, size_t number, stk_task_control *control);
    /* On the caller's thread, several times a second, with the fraction that is done. */
    stk_status (*poll)(void *context, double done);
} stk_tasks;

/* Starts them in order, and waits for them. A failure cancels the later ones, so the error is that
 * of the first to have one. If `poll` fails, it cancels them all. */
stk_status stk_run_tasks(const stk_tasks *tasks);

#endif
