#include "os/call_thread.h"

#include "base/alloc.h"
#include "base/error.h"
#include "os/thread.h"

#include <errno.h>
#include <semaphore.h>

/* The semaphores hand the other fields from one side to the other. */
struct stk_call_thread {
    pthread_t thread;
    const char *name;
    sem_t asked, answered;
    stk_status (*function)(void *context); /* NULL ends the thread */
    void *context;
    const stk_error *error;
};

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue; /* A signal came. */
}

static void *serve(void *argument)
{
    stk_call_thread *self = argument;

    stk_thread_set_name(self->name);
    for (await(&self->asked); self->function; await(&self->asked)) {
        const stk_status status = self->function(self->context);
        self->error = status == STK_OK ? NULL : stk_error_save(status);
        sem_post(&self->answered);
    }
    return NULL;
}

static void free_thread(stk_call_thread *self)
{
    sem_destroy(&self->asked);
    sem_destroy(&self->answered);
    stk_free(self);
}

/* Gives NULL, and sets the message, if it fails. */
static stk_call_thread *start(const char *name, stk_status *status)
{
    stk_call_thread *self = NULL;

    if ((*status = STK_NEW(self, 1)) != STK_OK)
        return NULL;
    self->name = name;
    sem_init(&self->asked, 0, 0);
    sem_init(&self->answered, 0, 0);
    if ((errno = stk_thread_start(&self->thread, serve, self)) == 0)
        return self;
    *status = stk_fail_errno("cannot start a thread");
    free_thread(self);
    return NULL;
}

stk_status stk_call_on_thread(stk_call_thread **thread, const char *name,
                              stk_status (*function)(void *context), void *context)
{
    stk_status status = STK_OK;

    if (!*thread && !(*thread = start(name, &status)))
        return status;
    stk_call_thread *self = *thread;
    self->function = function;
    self->context = context;
    sem_post(&self->asked);
    await(&self->answered);
    status = self->error ? stk_error_raise(self->error) : STK_OK;
    stk_error_free(self->error);
    return status;
}

void stk_call_thread_destroy(stk_call_thread *thread)
{
    if (!thread)
        return;
    thread->function = NULL;
    sem_post(&thread->asked);
    pthread_join(thread->thread, NULL);
    free_thread(thread);
}
