/* _core.Loader. */
#include "binding.h"

#include <stoker/loader.h>

typedef struct {
    PyObject_HEAD stk_loader *loader;
    PyObject *pipeline;
    PyObject *indices; /* the sampler's iterator, during a call that may need it */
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

static PyObject *loader_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(names))
{
    stk_loader_options options = {.size = sizeof options};
    PyObject *pipeline = NULL;
    long long seed = 0, max_errors = 0;
    int shuffle = 0, last_batch = 0, has_sampler = 0;

    if (!PyArg_ParseTuple(args, "O!iLiiiLp", pipeline_type, &pipeline, &shuffle, &seed,
                          &options.rank, &options.world_size, &last_batch, &max_errors,
                          &has_sampler))
        return NULL;
    loader_object *self = (loader_object *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    self->pipeline = Py_NewRef(pipeline);
    options.shuffle = shuffle;
    options.seed = seed;
    options.last_batch = last_batch;
    options.max_errors = max_errors;
    options.sampler = has_sampler ? sample : NULL;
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

static stk_status try_next(void *context, int timeout_ms, stk_batch **outputs)
{
    request *wanted = context;
    return stk_loader_next(wanted->self->loader, timeout_ms, outputs, &wanted->step);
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

static PyObject *loader_next(loader_object *self, PyObject *indices)
{
    request wanted = {.self = self, .step.size = sizeof(stk_step)};
    PyObject *outputs = serve(&wanted, try_next, indices);
    const stk_step *step = &wanted.step;

    if (!outputs || step->count == 0)
        return outputs;
    return Py_BuildValue("(NLNN)", outputs, (long long)step->epoch,
                         PyByteArray_FromStringAndSize((const char *)step->indices,
                                                       step->count * (Py_ssize_t)sizeof(int64_t)),
                         PyByteArray_FromStringAndSize((const char *)step->valid, step->count));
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

static PyObject *loader_steps(loader_object *self, PyObject *args)
{
    long long sampler_length = 0;

    if (!PyArg_ParseTuple(args, "L", &sampler_length) || !may_read(self))
        return NULL;
    return PyLong_FromLongLong(stk_loader_steps(self->loader, sampler_length));
}

static PyObject *loader_save(loader_object *self, PyObject *Py_UNUSED(unused))
{
    char *json = NULL;

    if (!may_read(self))
        return NULL;
    const stk_status status = stk_loader_save(self->loader, &json);
    return take_text(status, json);
}

static PyObject *loader_restore(loader_object *self, PyObject *json)
{
    char *data = NULL;
    Py_ssize_t bytes = 0;

    if (PyBytes_AsStringAndSize(json, &data, &bytes) < 0 || !is_free(self))
        return NULL;
    return none_or_raise(stk_loader_restore(self->loader, data, (size_t)bytes));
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
    {"next", (PyCFunction)loader_next, METH_O, NULL},
    {"epoch", (PyCFunction)loader_epoch, METH_NOARGS, NULL},
    {"steps", (PyCFunction)loader_steps, METH_VARARGS, NULL},
    {"save", (PyCFunction)loader_save, METH_NOARGS, NULL},
    {"restore", (PyCFunction)loader_restore, METH_O, NULL},
    {"errors", (PyCFunction)loader_errors, METH_NOARGS, NULL},
    {"replay", (PyCFunction)loader_replay, METH_VARARGS, NULL},
    {0},
};

PyType_Spec loader_spec = {
    .name = "stoker._core.Loader",
    .basicsize = sizeof(loader_object),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = (PyType_Slot[]){{Py_tp_new, loader_new},
                             {Py_tp_dealloc, loader_dealloc},
                             {Py_tp_methods, methods},
                             {0}},
};
