/* What exports Arrow's C interface, as the table of fn.readers.arrow. */
#include "binding.h"

/* Arrow's C stream interface. */
struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

typedef struct {
    stk_arrow_table public;
    struct ArrowSchema schema;
    struct ArrowArray *batches;
    int64_t capacity;
    Py_buffer order;
} table;

bool take_arrow_schema(PyObject *capsule, struct ArrowSchema *schema)
{
    struct ArrowSchema *exported = PyCapsule_GetPointer(capsule, "arrow_schema");

    if (!exported)
        return false;
    *schema = *exported;
    exported->release = NULL;
    return true;
}

bool take_arrow_array(PyObject *capsule, struct ArrowArray *array)
{
    struct ArrowArray *exported = PyCapsule_GetPointer(capsule, "arrow_array");

    if (!exported)
        return false;
    *array = *exported;
    exported->release = NULL;
    return true;
}

/* The capsule holds no reference that could make a cycle: only the exporter's, and the order. */
static void free_table(PyObject *capsule)
{
    table *t = PyCapsule_GetPointer(capsule, NULL);
    PyObject *type = NULL, *value = NULL, *traceback = NULL;

    PyErr_Fetch(&type, &value, &traceback); /* An exporter may run Python code. */
    for (int64_t i = 0; i < t->public.batch_count; i++)
        t->batches[i].release(&t->batches[i]);
    if (t->schema.release)
        t->schema.release(&t->schema);
    if (t->order.obj)
        PyBuffer_Release(&t->order);
    PyMem_Free(t->batches);
    PyMem_Free(t);
    PyErr_Restore(type, value, traceback);
}

/* Gives the place of the next batch, which does not count yet. */
static struct ArrowArray *make_room(table *t)
{
    if (t->public.batch_count == t->capacity) {
        const int64_t capacity = 2 * t->capacity + 1;
        struct ArrowArray *grown = PyMem_Realloc(t->batches, (size_t)capacity * sizeof *grown);
        if (!grown)
            return (struct ArrowArray *)PyErr_NoMemory();
        t->public.batches = t->batches = grown;
        t->capacity = capacity;
    }
    return memset(&t->batches[t->public.batch_count], 0, sizeof *t->batches);
}

static bool import_array(table *t, PyObject *pair)
{
    PyObject *schema = NULL, *array = NULL;
    struct ArrowArray *batch = make_room(t);

    if (!batch || !PyArg_ParseTuple(pair, "OO", &schema, &array) ||
        !take_arrow_schema(schema, &t->schema) || !take_arrow_array(array, batch))
        return false;
    t->public.batch_count++;
    return true;
}

/* The stream may read files, on threads that need the GIL. */
static int read_batch(struct ArrowArrayStream *stream, struct ArrowArray *batch)
{
    PyThreadState *thread = PyEval_SaveThread();
    const int code = stream->get_next(stream, batch);

    PyEval_RestoreThread(thread);
    return code;
}

static bool import_stream(table *t, PyObject *capsule)
{
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, "arrow_array_stream");

    if (!stream)
        return false;
    int code = stream->get_schema(stream, &t->schema);
    while (code == 0) {
        struct ArrowArray *batch = make_room(t);
        if (!batch || PyErr_CheckSignals() != 0)
            return false;
        if ((code = read_batch(stream, batch)) != 0)
            break;
        if (!batch->release)
            return true;
        t->public.batch_count++;
    }
    const char *cause = stream->get_last_error(stream);
    return succeeded(stk_fail(STK_ERROR_DATA, "readers.arrow: the table's stream failed: %s",
                              cause ? cause : strerror(code)));
}

static bool import_order(table *t, PyObject *order)
{
    if (order == Py_None)
        return true;
    if (PyObject_GetBuffer(order, &t->order, PyBUF_C_CONTIGUOUS) != 0)
        return false;
    t->public.order = (stk_ints){t->order.buf, t->order.len / (Py_ssize_t)sizeof(int64_t)};
    return true;
}

PyObject *import_arrow_table(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *exported = NULL, *order = NULL;

    if (!PyArg_ParseTuple(args, "OO", &exported, &order))
        return NULL;
    table *t = PyMem_Calloc(1, sizeof *t);
    if (!t)
        return PyErr_NoMemory();
    PyObject *capsule = PyCapsule_New(t, NULL, free_table);
    if (!capsule) {
        PyMem_Free(t);
        return NULL;
    }
    t->public = (stk_arrow_table){sizeof t->public, .schema = &t->schema};
    if (!(PyTuple_Check(exported) ? import_array : import_stream)(t, exported) ||
        !import_order(t, order))
        Py_CLEAR(capsule);
    return capsule;
}
