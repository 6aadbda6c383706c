/* Feeding Python's arrays to a pipeline.
 *
 * The engine lets go of borrowed memory on any thread, and must never wait for the GIL to do so. So
 * it only puts the loan on a list, which the next call from Python empties. */
#include "binding.h"

#include <stdatomic.h>

typedef struct loan {
    struct loan *next;
    stk_tensor *samples;
    PyObject *object; /* samples on the GPU, or an error's payload */
    Py_ssize_t view_count;
    Py_buffer views[];
} loan;

static _Atomic(loan *) ended_loans;

static void end_loan(void *context)
{
    loan *ended = context;

    ended->next = atomic_load(&ended_loans);
    while (!atomic_compare_exchange_weak(&ended_loans, &ended->next, ended)) {
    }
}

void return_loans(void)
{
    for (loan *ended = atomic_exchange(&ended_loans, NULL), *next = NULL; ended; ended = next) {
        next = ended->next;
        for (Py_ssize_t i = 0; i < ended->view_count; i++)
            PyBuffer_Release(&ended->views[i]);
        Py_XDECREF(ended->object);
        PyMem_Free(ended->samples);
        PyMem_Free(ended);
    }
}

void attach_object(stk_status status, PyObject *object)
{
    loan *held = PyMem_Calloc(1, sizeof *held);

    if (held) {
        held->object = Py_NewRef(object);
        stk_attach_payload(status, held, end_loan);
    }
}

PyObject *attached_object(const stk_error *error)
{
    return error->release_payload == end_loan ? ((const loan *)error->payload)->object : Py_None;
}

static bool add_view(loan *arrays, PyObject *array)
{
    const bool opened = open_array(array, &arrays->views[arrays->view_count]);

    arrays->view_count += opened;
    return opened;
}

static bool make_room(stk_feed *feed, loan *arrays, Py_ssize_t count)
{
    feed->count = count < INT_MAX ? (int)count : INT_MAX;
    feed->samples = arrays->samples = PyMem_Malloc((size_t)feed->count * sizeof(stk_tensor));
    return arrays->samples || PyErr_NoMemory();
}

static bool read_stacked(stk_feed *feed, loan *arrays, PyObject *array, const char *layout)
{
    const Py_buffer *view = &arrays->views[0];
    stk_tensor sample;

    if (!add_view(arrays, array) || !describe_array(view, 1, layout, &sample) ||
        !make_room(feed, arrays, view->shape[0]))
        return false;
    for (int i = 0; i < feed->count; i++) {
        arrays->samples[i] = sample;
        arrays->samples[i].data = (char *)view->buf + i * view->strides[0];
    }
    return true;
}

static bool read_list(stk_feed *feed, loan *arrays, PyObject *list, const char *layout)
{
    if (!make_room(feed, arrays, PyList_Size(list)))
        return false;
    for (int i = 0; i < feed->count; i++)
        if (!add_view(arrays, PyList_GetItem(list, i)) ||
            !describe_array(&arrays->views[i], 0, layout, &arrays->samples[i]))
            return false;
    return true;
}

static bool read_place(PyObject *place, const char *layout, stk_tensor *sample)
{
    PyObject *shape = NULL, *strides = NULL;

    return PyArg_ParseTuple(place, "O&O!O!", read_pointer, &sample->data, &PyTuple_Type, &shape,
                            &PyTuple_Type, &strides) &&
           describe_rank((int)PyTuple_Size(shape), layout, sample) &&
           read_extents(shape, sample->ndim, sample->shape) &&
           read_extents(strides, sample->ndim, sample->strides);
}

static bool read_object(stk_feed *feed, loan *arrays, PyObject *samples, const char *layout)
{
    PyObject *places = NULL, *owners = NULL;
    int type = 0, wait = 0;

    if (!PyArg_ParseTuple(samples, "O!iiO&pO", &PyList_Type, &places, &type, &feed->device_id,
                          read_pointer, &feed->stream, &wait, &owners) ||
        !make_room(feed, arrays, PyList_Size(places)))
        return false;
    feed->on_gpu = true;
    feed->wait = wait;
    arrays->object = Py_NewRef(samples);
    for (int i = 0; i < feed->count; i++) {
        arrays->samples[i] = (stk_tensor){.type = type};
        if (!read_place(PyList_GetItem(places, i), layout, &arrays->samples[i]))
            return false;
    }
    return true;
}

static bool read_sources(const stk_feed *feed, loan *arrays, PyObject *sources)
{
    for (int i = 0; i < feed->count && i < PyList_Size(sources); i++) {
        const char *source = PyBytes_AsString(PyList_GetItem(sources, i));
        if (!source)
            return false;
        arrays->samples[i].source = *source ? source : NULL;
    }
    return true;
}

/* The loan is in `feed->context` even if this fails. */
static bool read_feed(PyObject *entry, stk_feed *feed)
{
    PyObject *data = NULL, *sources = NULL;
    const char *layout = NULL;
    int borrow = 0;

    if (!PyArg_ParseTuple(entry, "sOsO!p", &feed->name, &data, &layout, &PyList_Type, &sources,
                          &borrow))
        return false;
    const bool is_list = PyList_Check(data);
    const size_t view_count = is_list ? (size_t)PyList_Size(data) : 1;
    loan *arrays = feed->context = PyMem_Calloc(1, sizeof(loan) + view_count * sizeof(Py_buffer));
    if (!arrays)
        return PyErr_NoMemory();
    feed->release = borrow ? end_loan : NULL;
    return (is_list               ? read_list
            : PyTuple_Check(data) ? read_object
                                  : read_stacked)(feed, arrays, data, layout) &&
           read_sources(feed, arrays, sources);
}

PyObject *feed_pipeline(stk_pipeline *pipeline, PyObject *entries)
{
    const Py_ssize_t count = PyList_Size(entries);
    stk_feed *feeds = count < 0 ? NULL : PyMem_Calloc((size_t)count, sizeof *feeds);
    stk_status status = STK_OK;
    bool read = true;

    if (!feeds)
        return count < 0 ? NULL : PyErr_NoMemory();
    for (Py_ssize_t i = 0; read && i < count; i++)
        read = read_feed(PyList_GetItem(entries, i), &feeds[i]);
    if (read) {
        PyThreadState *thread = PyEval_SaveThread();
        status = stk_pipeline_feed(pipeline, feeds, (int)count);
        PyEval_RestoreThread(thread);
    }
    for (Py_ssize_t i = 0; i < count; i++)
        if (feeds[i].context && (!read || !feeds[i].release))
            end_loan(feeds[i].context);
    PyMem_Free(feeds);
    const bool fed = read && succeeded(status);
    return_loans();
    return fed ? Py_NewRef(Py_None) : NULL;
}

PyObject *copy_to_gpu(PyObject *Py_UNUSED(module), PyObject *entry)
{
    stk_feed feed = {.device_id = STK_CURRENT_DEVICE};
    stk_batch *copy = NULL;
    bool copied = read_feed(entry, &feed);

    if (copied) {
        PyThreadState *thread = PyEval_SaveThread();
        const stk_status status = stk_copy_to_gpu(&feed, &copy);
        PyEval_RestoreThread(thread);
        copied = succeeded(status);
    }
    if (feed.context)
        end_loan(feed.context);
    return_loans();
    return copied ? wrap_batch(copy) : NULL;
}
