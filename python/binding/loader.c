/* _core.Loader. */
#include "binding.h"

#include <stoker/loader.h>

typedef struct {
    PyObject_HEAD stk_loader *loader;
    PyObject *pipeline;
    PyObject *indices; /* the sampler's iterator, during a call that may need it */
    bool has_peeked;
} loader_object;

/* On the caller's own thread, which has let go of the GIL. An exception stays set for it. */
static stk_status sample(void *context, int64_t *indices, int most, int *count)
{
    const loader_object *self = context;
    const PyGILState_STATE gil = PyGILState_Ensure();

    for (PyObject *item;
         *count < most && !PyErr_Occurred() && (item = PyIter_Next(self->indices));) {
        indices[(*count)++] = PyLong_AsLongLong(item);
        Py_DECREF(item);
    }
    const stk_status status = PyErr_Occurred() ? STK_ERROR_CALLBACK : STK_OK;
    PyGILState_Release(gil);
    return status;
}

static void read_batch(PyObject *batch, int64_t *indices, int most, int *count)
{
    const Py_ssize_t size = PyList_Size(batch);

    *count = (int)(size > most ? most + 1 : size); /* The library refuses too many. */
    for (int i = 0; i < *count && i < most; i++)
        indices[i] = PyLong_AsLongLong(PyList_GetItem(batch, i));
}

/* The iterator gives a list for each step, and starts at the place that it is first asked for. */
static stk_status sample_batch(void *context, int64_t Py_UNUSED(epoch), int64_t Py_UNUSED(place),
                               int64_t *indices, int most, int *count)
{
    const loader_object *self = context;
    const PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *batch = PyIter_Next(self->indices);

    *count = 0;
    if (batch)
        read_batch(batch, indices, most, count);
    Py_XDECREF(batch);
    const stk_status status = PyErr_Occurred() ? STK_ERROR_CALLBACK : STK_OK;
    PyGILState_Release(gil);
    return status;
}

enum { NO_SAMPLER, SAMPLES_INDICES, SAMPLES_BATCHES };

/* For "O&": a tuple of the selection, the buckets, their keys and their batch sizes. Each is the
 * bytes of an array, or None. */
static int read_samples(PyObject *tuple, stk_loader_options *options)
{
    Py_ssize_t bytes[4] = {0};

    if (!PyArg_ParseTuple(tuple, "z#z#z#z#", &options->select, &bytes[0], &options->buckets,
                          &bytes[1], &options->bucket_keys, &bytes[2], &options->batch_sizes,
                          &bytes[3]))
        return false;
    options->select_length = bytes[0] / (Py_ssize_t)sizeof *options->select;
    options->buckets_length = bytes[1] / (Py_ssize_t)sizeof *options->buckets;
    options->bucket_count = (int)(bytes[3] / (Py_ssize_t)sizeof *options->batch_sizes);
    return true;
}

static PyObject *loader_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(names))
{
    stk_loader_options options = {.size = sizeof options};
    PyObject *pipeline = NULL;
    long long seed = 0, max_errors = 0;
    int shuffle = 0, last_batch = 0, sampler = NO_SAMPLER, seed_is_default = 0;

    if (!PyArg_ParseTuple(args, "O!iLiiiLipO&", pipeline_type, &pipeline, &shuffle, &seed,
                          &options.rank, &options.world_size, &last_batch, &max_errors, &sampler,
                          &seed_is_default, read_samples, &options))
        return NULL;
    loader_object *self = (loader_object *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    self->pipeline = Py_NewRef(pipeline);
    options.shuffle = shuffle;
    options.seed = seed;
    options.last_batch = last_batch;
    options.max_errors = max_errors;
    options.sampler = sampler == SAMPLES_INDICES ? sample : NULL;
    options.batch_sampler = sampler == SAMPLES_BATCHES ? sample_batch : NULL;
    options.seed_is_default = seed_is_default;
    options.sampler_context = self;
    if (!succeeded(stk_loader_create(pipeline_of(pipeline), &options, &self->loader)))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static void loader_dealloc(loader_object *self)
{
    stk_loader_destroy(self->loader);
    Py_XDECREF(self->pipeline);
    free_instance((PyObject *)self);
}

/* A sampler or a signal handler runs on the waiting thread, and sees the last step's state. */
static bool may_read(const loader_object *self)
{
    return no_other_thread_loads(self->pipeline);
}

static bool is_free(const loader_object *self)
{
    return may_read(self) &&
           (!*loading_thread_of(self->pipeline) ||
            succeeded(
                stk_fail(STK_ERROR_STATE, "a loader can only be read while it waits for a step")));
}

typedef struct {
    loader_object *self;
    stk_step step;
    long long epoch, index;
    char *report;
} request;

/* A step that has failed is no batch to be kept for the caller, so it goes at once. */
static stk_status try_peek(void *context, int timeout_ms, stk_batch **outputs)
{
    request *wanted = context;
    const stk_status status =
        stk_loader_peek(wanted->self->loader, timeout_ms, outputs, &wanted->step);

    if (status != STK_OK && wanted->step.count > 0)
        STK_TRY(stk_loader_consume(wanted->self->loader));
    return status;
}

static stk_status try_peek_ahead(void *context, int timeout_ms, stk_batch **outputs)
{
    request *wanted = context;
    return stk_loader_peek_ahead(wanted->self->loader, timeout_ms, outputs, &wanted->step);
}

static stk_status try_replay(void *context, int timeout_ms, stk_batch **outputs)
{
    request *wanted = context;
    return stk_loader_replay(wanted->self->loader, wanted->epoch, wanted->index, timeout_ms,
                             outputs, &wanted->report);
}

static PyObject *serve(request *wanted, attempt *function, PyObject *indices)
{
    loader_object *self = wanted->self;

    if (!is_free(self))
        return NULL;
    *loading_thread_of(self->pipeline) = PyThread_get_thread_ident();
    self->indices = indices;
    PyObject *outputs = wait_for_outputs(self->pipeline, function, wanted);
    *loading_thread_of(self->pipeline) = 0;
    return outputs;
}

/* Takes `outputs` over, which is None if there is no step. */
static PyObject *step_tuple(PyObject *outputs, const stk_step *step)
{
    if (!outputs || step->count == 0)
        return outputs;
    return Py_BuildValue("(NLNNNL)", outputs, (long long)step->epoch,
                         PyByteArray_FromStringAndSize((const char *)step->indices,
                                                       step->count * (Py_ssize_t)sizeof(int64_t)),
                         PyByteArray_FromStringAndSize((const char *)step->valid, step->count),
                         PyByteArray_FromStringAndSize((const char *)step->sources,
                                                       step->count * (Py_ssize_t)sizeof(int32_t)),
                         (long long)step->bucket);
}

static PyObject *loader_peek(loader_object *self, PyObject *indices)
{
    request wanted = {.self = self, .step.size = sizeof(stk_step)};
    PyObject *outputs = serve(&wanted, try_peek, indices);

    self->has_peeked = outputs && wanted.step.count > 0;
    return step_tuple(outputs, &wanted.step);
}

static PyObject *loader_peek_ahead(loader_object *self, PyObject *indices)
{
    request wanted = {.self = self, .step.size = sizeof(stk_step)};
    return step_tuple(serve(&wanted, try_peek_ahead, indices), &wanted.step);
}

/* `del loader.peeked`. It is no method, for the reason in _base/lock.py. */
static int loader_consume(loader_object *self, PyObject *Py_UNUSED(value), void *Py_UNUSED(unused))
{
    const bool had_peeked = self->has_peeked;

    self->has_peeked = false;
    return succeeded(had_peeked
                         ? stk_loader_consume(self->loader)
                         : stk_fail(STK_ERROR_STATE, "a call within this one has taken its batch"))
               ? 0
               : -1;
}

static PyObject *loader_replay(loader_object *self, PyObject *args)
{
    request wanted = {.self = self};

    if (!PyArg_ParseTuple(args, "LL", &wanted.epoch, &wanted.index))
        return NULL;
    PyObject *outputs = serve(&wanted, try_replay, NULL);
    if (outputs)
        return Py_BuildValue("(NN)", outputs, take_text(STK_OK, wanted.report));
    stk_text_free(wanted.report);
    return NULL;
}

static PyObject *loader_begin(loader_object *self, PyObject *Py_UNUSED(unused))
{
    if (!is_free(self))
        return NULL;
    stk_loader_begin(self->loader);
    Py_RETURN_NONE;
}

static PyObject *loader_epoch(loader_object *self, PyObject *Py_UNUSED(unused))
{
    return may_read(self) ? PyLong_FromLongLong(stk_loader_epoch(self->loader)) : NULL;
}

static PyObject *loader_set_epoch(loader_object *self, PyObject *args)
{
    long long epoch = 0;

    if (!PyArg_ParseTuple(args, "L", &epoch) || !is_free(self))
        return NULL;
    return none_or_raise(stk_loader_set_epoch(self->loader, epoch));
}

static PyObject *loader_seek(loader_object *self, PyObject *args)
{
    long long seed = 0, epoch = 0, place = 0;

    if (!PyArg_ParseTuple(args, "LLL", &seed, &epoch, &place) || !is_free(self))
        return NULL;
    return none_or_raise(stk_loader_seek(self->loader, seed, epoch, place));
}

static PyObject *loader_steps(loader_object *self, PyObject *args)
{
    long long sampler_length = 0;
    int whole = 0;

    if (!PyArg_ParseTuple(args, "L|p", &sampler_length, &whole) || !may_read(self))
        return NULL;
    return PyLong_FromLongLong(whole ? stk_loader_epoch_steps(self->loader, sampler_length)
                                     : stk_loader_steps(self->loader, sampler_length));
}

static PyObject *loader_save(loader_object *self, PyObject *Py_UNUSED(unused))
{
    char *json = NULL;

    if (!may_read(self))
        return NULL;
    const stk_status status = stk_loader_save(self->loader, &json);
    return take_text(status, json);
}

static PyObject *loader_restore(loader_object *self, PyObject *args)
{
    PyObject *json = NULL;
    int strict = true;

    if (!PyArg_ParseTuple(args, "Sp", &json, &strict) || !is_free(self))
        return NULL;
    const char *text = PyBytes_AsString(json);
    const size_t bytes = (size_t)PyBytes_Size(json);
    /* To compare fingerprints may read storage, which may need Python. */
    *loading_thread_of(self->pipeline) = PyThread_get_thread_ident();
    PyThreadState *thread = PyEval_SaveThread();
    const stk_status status =
        (strict ? stk_loader_restore : stk_loader_restore_leniently)(self->loader, text, bytes);
    PyEval_RestoreThread(thread);
    *loading_thread_of(self->pipeline) = 0;
    return none_or_raise(status);
}

static PyObject *error_at(const void *errors, Py_ssize_t index)
{
    const stk_load_error *error = (const stk_load_error *)errors + index;
    return Py_BuildValue("(NLN)", PyUnicode_DecodeFSDefault(error->source), (long long)error->index,
                         message_text(error->message));
}

static PyObject *loader_errors(loader_object *self, PyObject *Py_UNUSED(unused))
{
    int64_t count = 0;

    if (!may_read(self))
        return NULL;
    const stk_load_error *errors = stk_loader_errors(self->loader, &count);
    return list_of((Py_ssize_t)count, error_at, errors);
}

static PyMethodDef methods[] = {
    {"begin", (PyCFunction)loader_begin, METH_NOARGS, NULL},
    {"peek", (PyCFunction)loader_peek, METH_O, NULL},
    {"peek_ahead", (PyCFunction)loader_peek_ahead, METH_O, NULL},
    {"epoch", (PyCFunction)loader_epoch, METH_NOARGS, NULL},
    {"set_epoch", (PyCFunction)loader_set_epoch, METH_VARARGS, NULL},
    {"seek", (PyCFunction)loader_seek, METH_VARARGS, NULL},
    {"steps", (PyCFunction)loader_steps, METH_VARARGS, NULL},
    {"save", (PyCFunction)loader_save, METH_NOARGS, NULL},
    {"restore", (PyCFunction)loader_restore, METH_VARARGS, NULL},
    {"errors", (PyCFunction)loader_errors, METH_NOARGS, NULL},
    {"replay", (PyCFunction)loader_replay, METH_VARARGS, NULL},
    {0},
};

static PyGetSetDef attributes[] = {{"peeked", NULL, (setter)loader_consume, NULL, NULL}, {0}};

PyType_Spec loader_spec = {
    .name = "stoker._core.Loader",
    .basicsize = sizeof(loader_object),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = (PyType_Slot[]){{Py_tp_new, loader_new},
                             {Py_tp_dealloc, loader_dealloc},
                             {Py_tp_methods, methods},
                             {Py_tp_getset, attributes},
                             {0}},
};
