/* _core.Pipeline. Whatever may wait does so without the GIL. */
#include "binding.h"

#include <stoker/classes.h>

#include <stdatomic.h>
#include <unistd.h>

enum { SIGNAL_CHECK_MS = 100 };

typedef struct warning {
    struct warning *next;
    bool is_of_bad_sample;
    char text[];
} warning;

typedef struct {
    PyObject_HEAD stk_pipeline *pipeline;
    _Atomic(warning *) warnings; /* newest first; workers add to it without the GIL */
    unsigned long loading_thread;
    _Atomic long long fetched; /* iterations */
    bool has_peeked;           /* at the oldest that is left */
    pid_t process;             /* that built it */
    PyObject *progress;        /* borrowed, and only during the build */
} pipeline_object;

static void keep_warning(void *context, const char *message)
{
    pipeline_object *self = context;
    const size_t bytes = strlen(message) + 1;
    warning *kept = malloc(sizeof *kept + bytes);

    if (!kept)
        return;
    memcpy(kept->text, message, bytes);
    kept->is_of_bad_sample = stk_warning_info()->flags & STK_BAD_SAMPLE;
    kept->next = atomic_load(&self->warnings);
    while (!atomic_compare_exchange_weak(&self->warnings, &kept->next, kept)) {
    }
}

static warning *take_oldest_first(pipeline_object *self)
{
    warning *oldest = NULL;

    for (warning *kept = atomic_exchange(&self->warnings, NULL), *next = NULL; kept; kept = next) {
        next = kept->next;
        kept->next = oldest;
        oldest = kept;
    }
    return oldest;
}

/* Gives false if a filter made an exception of one. */
static bool issue_warnings(pipeline_object *self)
{
    bool fine = true;

    for (warning *kept = take_oldest_first(self), *next = NULL; kept; kept = next) {
        PyObject *text = fine ? message_text(kept->text) : NULL;
        PyObject *category = kept->is_of_bad_sample ? bad_sample_warning : PyExc_UserWarning;
        fine = text && PyErr_WarnFormat(category, 2, "%U", text) == 0;
        Py_XDECREF(text);
        next = kept->next;
        free(kept);
    }
    return fine;
}

static PyObject *pipeline_issue_warnings(pipeline_object *self, PyObject *Py_UNUSED(unused))
{
    return issue_warnings(self) ? Py_NewRef(Py_None) : NULL;
}

/* This is also where Ctrl-C is heard, and where a slow build's warnings come out. An exception
 * stays set until the build has failed. */
static bool show_progress(void *context, const char *task, double done)
{
    pipeline_object *self = context;

    if (!self->progress)
        return true;
    const PyGILState_STATE state = PyGILState_Ensure();
    if (!PyErr_Occurred() && PyErr_CheckSignals() == 0 && issue_warnings(self))
        Py_XDECREF(PyObject_CallFunction(self->progress, "Nd", message_text(task), done));
    const bool goes_on = !PyErr_Occurred();
    PyGILState_Release(state);
    return goes_on;
}

/* If that fails, the user gets the error that led here. */
static bool empty_framework_caches(int device_id)
{
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject *module = PyImport_ImportModule("stoker._tensors.frameworks");
    PyObject *result = module ? PyObject_CallMethod(module, "empty_caches", "i", device_id) : NULL;
    const bool emptied = result == Py_True;

    Py_XDECREF(result);
    Py_XDECREF(module);
    PyErr_Clear();
    PyGILState_Release(state);
    return emptied;
}

static PyObject *pipeline_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(names))
{
    graph_object *graph = NULL;
    stk_options options;
    int will_run = true;
    PyObject *passes = NULL, *progress = NULL;

    if (!PyArg_ParseTuple(args, "O!O&|pO!zO", graph_type, &graph, read_options, &options, &will_run,
                          &PyTuple_Type, &passes, &options.profile, &progress))
        return NULL;
    pipeline_object *self = (pipeline_object *)PyType_GenericAlloc(type, 0);
    if (!self || !read_stream_passes(passes, &options)) {
        Py_XDECREF((PyObject *)self);
        return NULL;
    }
    options.warn = keep_warning;
    options.progress = show_progress;
    options.free_gpu_memory = empty_framework_caches;
    options.warn_context = options.progress_context = self;
    self->progress = progress;
    self->process = getpid();
    PyThreadState *thread = PyEval_SaveThread();
    const stk_status status = (will_run ? stk_pipeline_create : stk_pipeline_plan)(
        graph->graph, &options, &self->pipeline);
    PyEval_RestoreThread(thread);
    PyMem_Free((void *)options.stream_passes);
    self->progress = NULL;
    if (PyErr_Occurred() || !succeeded(status))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static void pipeline_dealloc(pipeline_object *self)
{
    /* A worker is stuck, and still needs all of this. Waiting for it could hang the exit. */
    if (self->pipeline && stk_pipeline_stop(self->pipeline, 0) != STK_OK)
        return;
    PyThreadState *thread = PyEval_SaveThread();
    stk_pipeline_destroy(self->pipeline);
    PyEval_RestoreThread(thread);
    for (warning *kept = self->warnings, *next = NULL; kept; kept = next) {
        next = kept->next;
        free(kept);
    }
    free_instance((PyObject *)self);
}

static PyObject *pipeline_stop(pipeline_object *self, PyObject *args)
{
    int timeout_ms = 0;

    if (!PyArg_ParseTuple(args, "i", &timeout_ms))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    const stk_status status = stk_pipeline_stop(self->pipeline, timeout_ms);
    PyEval_RestoreThread(thread);
    return_loans();
    return PyBool_FromLong(status == STK_OK);
}

static PyObject *pipeline_feed(pipeline_object *self, PyObject *feeds)
{
    return feed_pipeline(self->pipeline, feeds);
}

static PyObject *pipeline_schedule(pipeline_object *self, PyObject *Py_UNUSED(unused))
{
    return none_or_raise(stk_pipeline_schedule(self->pipeline));
}

stk_pipeline *pipeline_of(PyObject *pipeline)
{
    return ((pipeline_object *)pipeline)->pipeline;
}

unsigned long *loading_thread_of(PyObject *pipeline)
{
    pipeline_object *self = (pipeline_object *)pipeline;

    if (self->loading_thread && self->process != getpid())
        self->loading_thread = 0; /* It stayed with the parent. */
    return &self->loading_thread;
}

bool no_other_thread_loads(PyObject *pipeline)
{
    const unsigned long thread = *loading_thread_of(pipeline);

    return !thread || thread == PyThread_get_thread_ident() ||
           succeeded(
               stk_fail(STK_ERROR_STATE, "the loader's pipeline is in use by another thread"));
}

/* It wakes now and then, so that Ctrl-C is heard, and a warning that it has stalled. */
static bool keep_trying(pipeline_object *self, attempt *function, void *context,
                        stk_batch **outputs)
{
    stk_status status = STK_TIMED_OUT;

    return_loans();
    while (status == STK_TIMED_OUT) {
        if (PyErr_CheckSignals() < 0 || (!PyErr_Occurred() && !issue_warnings(self)))
            return false;
        PyThreadState *thread = PyEval_SaveThread();
        status = function(context, SIGNAL_CHECK_MS, outputs);
        PyEval_RestoreThread(thread);
    }
    return !PyErr_Occurred() && succeeded(status);
}

static PyObject *take_output(const void *outputs, Py_ssize_t index)
{
    stk_batch **place = (stk_batch **)outputs + index, *batch = *place;

    *place = NULL;
    return wrap_batch(batch);
}

PyObject *wait_for_outputs(PyObject *pipeline, attempt *function, void *context)
{
    const int count = stk_pipeline_output_count(pipeline_of(pipeline));
    stk_batch **outputs = PyMem_Calloc((size_t)count, sizeof(stk_batch *));
    PyObject *list = NULL;

    if (!outputs)
        return PyErr_NoMemory();
    if (keep_trying((pipeline_object *)pipeline, function, context, outputs))
        list = outputs[0] ? list_of(count, take_output, outputs) : Py_NewRef(Py_None);
    for (int i = 0; i < count; i++)
        stk_batch_release(outputs[i]);
    PyMem_Free(outputs);
    return list;
}

/* An iteration that has failed is no batch to be kept for the caller, so it goes at once. */
static stk_status try_peek(void *context, int timeout_ms, stk_batch **outputs)
{
    pipeline_object *self = context;
    const stk_status status = stk_pipeline_peek(self->pipeline, timeout_ms, outputs);

    if (status == STK_OK || status == STK_TIMED_OUT)
        return status;
    int64_t before = 0, after = 0;
    stk_pipeline_pending(self->pipeline, &before);
    const stk_status failure = stk_pipeline_fetch(self->pipeline, 0, outputs);
    if (stk_pipeline_pending(self->pipeline, &after) == STK_OK)
        self->fetched += after < before;
    return failure;
}

static stk_status try_settle(void *pipeline, int timeout_ms, stk_batch **Py_UNUSED(outputs))
{
    return stk_pipeline_settle(pipeline, timeout_ms);
}

static PyObject *pipeline_peek(pipeline_object *self, PyObject *Py_UNUSED(unused))
{
    PyObject *outputs = wait_for_outputs((PyObject *)self, try_peek, self);

    self->has_peeked = outputs != NULL;
    return outputs;
}

static stk_status drop_oldest(stk_pipeline *pipeline, stk_batch **outputs)
{
    STK_TRY(stk_pipeline_fetch(pipeline, 0, outputs));
    for (int i = 0; i < stk_pipeline_output_count(pipeline); i++)
        stk_batch_release(outputs[i]);
    return STK_OK;
}

/* `del pipeline.peeked`. It is no method, for the reason in _base/lock.py. */
static int pipeline_consume(pipeline_object *self, PyObject *Py_UNUSED(value),
                            void *Py_UNUSED(unused))
{
    if (!self->has_peeked) {
        succeeded(stk_fail(STK_ERROR_STATE, "a call within this one has taken its batch"));
        return -1;
    }
    stk_batch **outputs =
        PyMem_Calloc((size_t)stk_pipeline_output_count(self->pipeline), sizeof(stk_batch *));
    if (!outputs) {
        PyErr_NoMemory();
        return -1;
    }
    self->has_peeked = false;
    PyThreadState *thread = PyEval_SaveThread();
    const stk_status status = drop_oldest(self->pipeline, outputs);
    PyEval_RestoreThread(thread);
    PyMem_Free(outputs);
    self->fetched += status == STK_OK;
    return succeeded(status) ? 0 : -1;
}

static PyObject *pipeline_fetched(pipeline_object *self, PyObject *Py_UNUSED(unused))
{
    return PyLong_FromLongLong(self->fetched);
}

static PyObject *pipeline_settle(pipeline_object *self, PyObject *Py_UNUSED(unused))
{
    return wait_for_outputs((PyObject *)self, try_settle, self->pipeline);
}

typedef struct {
    stk_pipeline *pipeline;
    int output, count;
    char *png, *caption;
    size_t bytes;
} preview;

static stk_status try_preview(void *context, int timeout_ms, stk_batch **Py_UNUSED(outputs))
{
    preview *p = context;

    return stk_pipeline_preview(p->pipeline, timeout_ms, p->output, p->count, &p->png, &p->bytes,
                                &p->caption);
}

static PyObject *pipeline_preview(pipeline_object *self, PyObject *args)
{
    preview p = {.pipeline = self->pipeline};
    PyObject *result = NULL;

    if (PyArg_ParseTuple(args, "ii", &p.output, &p.count) &&
        keep_trying(self, try_preview, &p, NULL))
        result = Py_BuildValue("(NN)", PyBytes_FromStringAndSize(p.png, (Py_ssize_t)p.bytes),
                               message_text(p.caption));
    stk_text_free(p.png);
    stk_text_free(p.caption);
    return result;
}

static PyObject *pipeline_checkpoint(pipeline_object *self, PyObject *Py_UNUSED(unused))
{
    char *json = NULL;
    const stk_status status = stk_pipeline_checkpoint(self->pipeline, &json);

    return take_text(status, json);
}

static PyObject *pipeline_restore(pipeline_object *self, PyObject *json)
{
    char *data = NULL;
    Py_ssize_t bytes = 0;

    if (PyBytes_AsStringAndSize(json, &data, &bytes) < 0)
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    const stk_status status = stk_pipeline_restore(self->pipeline, data, (size_t)bytes);
    PyEval_RestoreThread(thread);
    return none_or_raise(status);
}

static PyObject *pipeline_pending(pipeline_object *self, PyObject *Py_UNUSED(unused))
{
    int64_t pending = 0;

    /* Of the calls that drop a loader's iterations, only this one is made out of turn. */
    if (!no_other_thread_loads((PyObject *)self))
        return NULL;
    return succeeded(stk_pipeline_pending(self->pipeline, &pending)) ? PyLong_FromLongLong(pending)
                                                                     : NULL;
}

static PyObject *pipeline_options(pipeline_object *self, PyObject *Py_UNUSED(unused))
{
    return options_tuple(stk_pipeline_options(self->pipeline));
}

static PyObject *pipeline_depth(pipeline_object *self, PyObject *Py_UNUSED(unused))
{
    return PyLong_FromLong(stk_pipeline_depth(self->pipeline));
}

static PyObject *node_at(const void *pipeline, Py_ssize_t index)
{
    stk_node_info info = {.size = sizeof info};

    if (!succeeded(stk_pipeline_node((stk_pipeline *)pipeline, (int)index, &info)))
        return NULL;
    return Py_BuildValue("(NsiiNLLdiiNiNNii)", message_text(info.name), info.op->name, info.id,
                         info.unit, PyBool_FromLong(info.op->describe_reader != NULL),
                         (long long)info.samples, (long long)info.bytes, info.seconds, info.number,
                         info.backend, PyBool_FromLong(info.falls_back), info.stream,
                         PyBool_FromLong(info.sends), list_of(info.wait_count, int_at, info.waits),
                         info.extra_streams, info.leader);
}

static PyObject *pipeline_nodes(pipeline_object *self, PyObject *Py_UNUSED(unused))
{
    return list_of(stk_pipeline_node_count(self->pipeline), node_at, self->pipeline);
}

static PyObject *pipeline_reader(pipeline_object *self, PyObject *args)
{
    stk_reader_info info = {.size = sizeof info};
    const char *name = NULL;

    if (!PyArg_ParseTuple(args, "s", &name) ||
        !succeeded(stk_pipeline_reader(self->pipeline, name, &info)))
        return NULL;
    return Py_BuildValue("{sLsLsLsLsNsN}", "epoch_size", (long long)info.epoch_size,
                         "epoch_size_padded", (long long)info.epoch_size_padded, "number_of_shards",
                         (long long)info.num_shards, "shard_id", (long long)info.shard_id,
                         "pad_last_batch", PyBool_FromLong(info.pad_last_batch), "stick_to_shard",
                         PyBool_FromLong(info.stick_to_shard));
}

static PyObject *pipeline_class_names(pipeline_object *self, PyObject *args)
{
    const char *reader = NULL;
    stk_strings names = {0};

    if (!PyArg_ParseTuple(args, "s", &reader) ||
        !succeeded(stk_pipeline_class_names(self->pipeline, reader, &names)))
        return NULL;
    PyObject *list = PyList_New((Py_ssize_t)names.count);
    for (Py_ssize_t i = 0; list && i < names.count; i++) {
        PyObject *name =
            PyUnicode_DecodeUTF8(names.at[i], (Py_ssize_t)strlen(names.at[i]), "surrogateescape");
        if (!name || PyList_SetItem(list, i, name) < 0)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *pipeline_dot(pipeline_object *self, PyObject *args)
{
    int tensors = 0, ids = 0, colors = 0;
    char *dot = NULL;

    if (!PyArg_ParseTuple(args, "ppp", &tensors, &ids, &colors))
        return NULL;
    const unsigned flags =
        (tensors ? STK_DOT_TENSORS : 0) | (ids ? STK_DOT_IDS : 0) | (colors ? STK_DOT_COLORS : 0);
    const stk_status status = stk_pipeline_dot(self->pipeline, flags, &dot);
    return take_text(status, dot);
}

static PyObject *pipeline_profile(pipeline_object *self, PyObject *Py_UNUSED(unused))
{
    return start_profile((PyObject *)self, self->pipeline);
}

static PyObject *pipeline_note_input(pipeline_object *self, PyObject *nanoseconds)
{
    return note_input(self->pipeline, nanoseconds);
}

static PyMethodDef methods[] = {
    {"feed", (PyCFunction)pipeline_feed, METH_O, NULL},
    {"schedule", (PyCFunction)pipeline_schedule, METH_NOARGS, NULL},
    {"fetched", (PyCFunction)pipeline_fetched, METH_NOARGS, NULL},
    {"peek", (PyCFunction)pipeline_peek, METH_NOARGS, NULL},
    {"preview", (PyCFunction)pipeline_preview, METH_VARARGS, NULL},
    {"settle", (PyCFunction)pipeline_settle, METH_NOARGS, NULL},
    {"pending", (PyCFunction)pipeline_pending, METH_NOARGS, NULL},
    {"stop", (PyCFunction)pipeline_stop, METH_VARARGS, NULL},
    {"options", (PyCFunction)pipeline_options, METH_NOARGS, NULL},
    {"depth", (PyCFunction)pipeline_depth, METH_NOARGS, NULL},
    {"checkpoint", (PyCFunction)pipeline_checkpoint, METH_NOARGS, NULL},
    {"restore", (PyCFunction)pipeline_restore, METH_O, NULL},
    {"nodes", (PyCFunction)pipeline_nodes, METH_NOARGS, NULL},
    {"class_names", (PyCFunction)pipeline_class_names, METH_VARARGS, NULL},
    {"reader", (PyCFunction)pipeline_reader, METH_VARARGS, NULL},
    {"dot", (PyCFunction)pipeline_dot, METH_VARARGS, NULL},
    {"profile", (PyCFunction)pipeline_profile, METH_NOARGS, NULL},
    {"note_input", (PyCFunction)pipeline_note_input, METH_O, NULL},
    {"issue_warnings", (PyCFunction)pipeline_issue_warnings, METH_NOARGS, NULL},
    {0},
};

static PyGetSetDef attributes[] = {{"peeked", NULL, (setter)pipeline_consume, NULL, NULL}, {0}};

PyType_Spec pipeline_spec = {
    .name = "stoker._core.Pipeline",
    .basicsize = sizeof(pipeline_object),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = (PyType_Slot[]){{Py_tp_new, pipeline_new},
                             {Py_tp_dealloc, pipeline_dealloc},
                             {Py_tp_methods, methods},
                             {Py_tp_getset, attributes},
                             {0}},
};
