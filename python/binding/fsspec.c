/* The service for the schemes that nobody else has, which stoker._runtime.fsspec_service answers.
 *
 * A call of fsspec cannot be cancelled, so it is made on a thread of a pool, which nobody joins.
 * The engine's thread only waits, and never takes the GIL: it can give up at a stall, Ctrl-C or
 * exit. */
#include "binding.h"

#include <limits.h>
#include <pthread.h>
#include <stoker/storage.h>
#include <time.h>

#define POLL_SECONDS 0.05
#define SLOWEST_BYTES_PER_SECOND 256e3

enum { MAX_READ_BYTES = 8 << 20 }; /* The engine asks again for the rest. */

/* fsspec_service.Reply */
typedef struct {
    PyObject *object; /* owns the data */
    int status, kind;
    unsigned flags;
    long long size;
    unsigned long long version;
    const char *data;
    Py_ssize_t bytes;
} reply;

typedef struct worker {
    struct worker *next_idle;
    pthread_cond_t changed;
    enum { IDLE, ASKED, ANSWERED, ABANDONED } state;
    stk_request_kind kind;
    char name[PATH_MAX];
    long long offset, bytes;
    reply reply;
} worker;

/* Guards the list, and each worker's state. Nobody waits for the GIL while holding it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static worker *idle_workers;

static void forget_workers(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    idle_workers = NULL;
}

/* Under the lock. */
static void make_idle(worker *self)
{
    self->state = IDLE;
    self->next_idle = idle_workers;
    idle_workers = self;
}

/* On the pool's threads. */

static reply call_python(const worker *self)
{
    static const char excuse[] = "Python could not call fsspec";
    PyObject *module = PyImport_ImportModule("stoker._runtime.fsspec_service");
    reply made = {.object = module ? PyObject_CallMethod(module, "answer", "iyLL", self->kind,
                                                         self->name, self->offset, self->bytes)
                                   : NULL};

    Py_XDECREF(module);
    if (made.object && PyArg_ParseTuple(made.object, "y#iLKiI", &made.data, &made.bytes, &made.kind,
                                        &made.size, &made.version, &made.status, &made.flags))
        return made;
    PyErr_Clear();
    return (reply){made.object, .status = STK_ERROR_STATE, .data = excuse};
}

/* Hands the reply over, and waits without the GIL until it has been read. */
static void deliver(worker *self, reply made)
{
    PyThreadState *thread = PyEval_SaveThread();

    pthread_mutex_lock(&lock);
    if (self->state == ABANDONED) {
        make_idle(self);
    } else {
        self->reply = made;
        self->state = ANSWERED;
        pthread_cond_broadcast(&self->changed);
    }
    while (self->state == ANSWERED)
        pthread_cond_wait(&self->changed, &lock);
    pthread_mutex_unlock(&lock);
    PyEval_RestoreThread(thread);
    Py_XDECREF(made.object);
}

static void await_request(worker *self)
{
    PyThreadState *thread = PyEval_SaveThread();

    pthread_mutex_lock(&lock);
    while (self->state == IDLE)
        pthread_cond_wait(&self->changed, &lock);
    pthread_mutex_unlock(&lock);
    PyEval_RestoreThread(thread);
}

/* It ends as Python's daemon threads do. */
static void *serve(void *self)
{
    if (!Py_IsInitialized())
        return NULL;
    PyGILState_Ensure();
    for (;;) {
        deliver(self, call_python(self));
        await_request(self);
    }
}

/* On the engine's threads. */

static worker *new_worker(void)
{
    worker *made = calloc(1, sizeof *made);
    pthread_condattr_t monotonic;

    if (!made)
        return NULL;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&made->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    return made;
}

static bool start_thread(worker *self)
{
    pthread_t thread;

    return pthread_create(&thread, NULL, serve, self) == 0 && pthread_detach(thread) == 0;
}

/* Gives NULL if there is neither an idle worker nor room for another. */
static worker *ask(const stk_request *request, int64_t bytes)
{
    pthread_mutex_lock(&lock);
    const bool is_new = !idle_workers;
    worker *self = is_new ? new_worker() : idle_workers;
    if (self) {
        idle_workers = self->next_idle;
        self->state = ASKED;
        self->kind = request->kind;
        self->offset = request->offset;
        self->bytes = bytes;
        strcpy(self->name, request->name);
        pthread_cond_broadcast(&self->changed);
    }
    pthread_mutex_unlock(&lock);
    if (!self || !is_new || start_thread(self))
        return self;
    free(self);
    return NULL;
}

static void dismiss(worker *self)
{
    pthread_mutex_lock(&lock);
    if (self->state == ANSWERED)
        make_idle(self);
    else
        self->state = ABANDONED;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&lock);
}

static bool is_answered_soon(worker *self)
{
    struct timespec until;

    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += (long)(POLL_SECONDS * 1e9);
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    pthread_mutex_lock(&lock);
    while (self->state != ANSWERED && pthread_cond_timedwait(&self->changed, &lock, &until) == 0)
        continue;
    const bool is_answered = self->state == ANSWERED;
    pthread_mutex_unlock(&lock);
    return is_answered;
}

/* fsspec shows nothing of a reply before its end. So a read gets more time for its bytes, and a
 * listing, which may be of any length, gets all it takes. */
static stk_status await_answer(worker *self, stk_request *request, int64_t bytes)
{
    const double limit = request->stall_seconds + (double)bytes / SLOWEST_BYTES_PER_SECOND;

    for (int64_t polls = 1; !is_answered_soon(self); polls++) {
        STK_TRY(request->poll(request));
        if (request->kind != STK_REQUEST_LIST && (double)polls * POLL_SECONDS > limit)
            return stk_flag_error(stk_fail(STK_ERROR_IO,
                                           "cannot read \"%s\": fsspec gave no answer in %.0f s",
                                           request->name, limit),
                                  STK_RETRYABLE);
    }
    return STK_OK;
}

static stk_status pass_on(const reply *got, stk_request *request)
{
    const stk_file_info info = {.kind = got->kind, .size = got->size, .version = got->version};

    if (got->status != STK_OK)
        return stk_flag_error(stk_fail(got->status, "cannot %s \"%s\": %s",
                                       request->kind == STK_REQUEST_LIST ? "list" : "read",
                                       request->name, got->data),
                              got->flags);
    if (request->kind == STK_REQUEST_LIST) {
        for (const char *at = got->data; at < got->data + got->bytes; at += strlen(at + 1) + 2)
            STK_TRY(request->visit(request, at + 1, *at));
        return STK_OK;
    }
    STK_TRY(request->begin(request, &info, false));
    return got->bytes > 0 ? request->receive(request, got->data, (size_t)got->bytes) : STK_OK;
}

static stk_status make_request(void *Py_UNUSED(context), stk_request *request)
{
    const int64_t bytes = request->bytes < MAX_READ_BYTES ? request->bytes : MAX_READ_BYTES;

    if (strlen(request->name) >= PATH_MAX)
        return stk_fail(STK_ERROR_IO, "the name \"%.100s...\" is too long", request->name);
    worker *self = ask(request, bytes);
    if (!self)
        return stk_fail(STK_ERROR_MEMORY, "out of memory or threads for a call of fsspec");
    stk_status status = await_answer(self, request, bytes);
    if (status == STK_OK)
        status = pass_on(&self->reply, request);
    dismiss(self);
    return status;
}

bool offer_fsspec(void)
{
    pthread_atfork(NULL, NULL, forget_workers);
    return succeeded(
        stk_set_fallback_service(&(stk_storage){sizeof(stk_storage), .request = make_request}));
}
