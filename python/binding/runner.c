/* _core.Runner: one sample at a time, for graphs with one output. */
#include "binding.h"

#include <stoker/runner.h>

enum { MAX_NUMBERS = 8 };

typedef struct {
    PyObject_HEAD stk_runner *runner;
} runner_object;

/* What lies behind an input: a buffer, or a copy of a few numbers. */
typedef struct {
    Py_buffer view;
    double numbers[MAX_NUMBERS];
} holder;

static bool read_numbers(PyObject *value, double *numbers, stk_tensor *tensor)
{
    const bool is_tuple = PyTuple_Check(value), is_vector = is_tuple || PyList_Check(value);
    const Py_ssize_t count = is_vector ? PySequence_Size(value) : 1;
    PyObject *(*const item)(PyObject *, Py_ssize_t) = is_tuple ? PyTuple_GetItem : PyList_GetItem;

    if (count > MAX_NUMBERS)
        return succeeded(
            stk_fail(STK_ERROR_ARGUMENT, "more than %d numbers must be in an array", MAX_NUMBERS));
    for (Py_ssize_t i = 0; i < count && !PyErr_Occurred(); i++)
        numbers[i] = PyFloat_AsDouble(is_vector ? item(value, i) : value);
    *tensor = (stk_tensor){.data = numbers,
                           .type = STK_FLOAT64,
                           .ndim = is_vector,
                           .shape = {count},
                           .strides = {sizeof(double)}};
    return !PyErr_Occurred();
}

static bool read_input(PyObject *value, holder *held, stk_tensor *tensor)
{
    if (!PyObject_CheckBuffer(value))
        return read_numbers(value, held->numbers, tensor);
    return open_array(value, &held->view) && describe_array(&held->view, 0, "", tensor);
}

static PyObject *duration_at(const void *elapsed_ns, Py_ssize_t node)
{
    return PyLong_FromLongLong(((const int64_t *)elapsed_ns)[node]);
}

static bool run_without_gil(stk_runner *runner, const stk_sample_call *call)
{
    PyThreadState *thread = PyEval_SaveThread();
    const stk_status status = stk_runner_run(runner, call);

    PyEval_RestoreThread(thread);
    return succeeded(status);
}

/* The output is the last of `tensors` and of `held`. */
static bool read_call(PyObject *inputs, PyObject *output, holder *held, stk_tensor *tensors)
{
    const Py_ssize_t count = PyList_Size(inputs);

    for (Py_ssize_t i = 0; i < count; i++)
        if (!read_input(PyList_GetItem(inputs, i), &held[i], &tensors[i]))
            return false;
    return PyObject_GetBuffer(output, &held[count].view, PyBUF_RECORDS) == 0 &&
           describe_array(&held[count].view, 0, "", &tensors[count]);
}

static PyObject *runner_run(runner_object *self, PyObject *args)
{
    stk_sample_call call = {.size = sizeof call, .output_count = 1};
    PyObject *inputs = NULL, *output = NULL, *times = NULL;
    Py_ssize_t node_count = 0;

    if (!PyArg_ParseTuple(args, "(in)O!O", &call.plan, &node_count, &PyList_Type, &inputs, &output))
        return NULL;
    const Py_ssize_t count = PyList_Size(inputs);
    holder *held = PyMem_Calloc((size_t)count + 1, sizeof *held);
    stk_tensor *tensors = PyMem_Calloc((size_t)count + 1, sizeof *tensors);
    call.elapsed_ns = PyMem_Calloc((size_t)node_count, sizeof(int64_t));
    if (!held || !tensors || !call.elapsed_ns) {
        PyErr_NoMemory();
    } else if (read_call(inputs, output, held, tensors)) {
        call.inputs = tensors;
        call.input_count = (int)count;
        call.outputs = tensors + count;
        if (run_without_gil(self->runner, &call))
            times = list_of(node_count, duration_at, call.elapsed_ns);
    }
    for (Py_ssize_t i = 0; held && i <= count; i++)
        if (held[i].view.obj)
            PyBuffer_Release(&held[i].view);
    PyMem_Free(held);
    PyMem_Free(tensors);
    PyMem_Free(call.elapsed_ns);
    return times;
}

static PyObject *runner_add(runner_object *self, PyObject *args)
{
    graph_object *graph = NULL;
    int plan = 0;

    if (!PyArg_ParseTuple(args, "O!", graph_type, &graph) ||
        !succeeded(stk_runner_add(self->runner, graph->graph, &plan)))
        return NULL;
    return Py_BuildValue("(ii)", plan, stk_graph_node_count(graph->graph));
}

static PyObject *runner_new(PyTypeObject *type, PyObject *Py_UNUSED(args),
                            PyObject *Py_UNUSED(names))
{
    runner_object *self = (runner_object *)PyType_GenericAlloc(type, 0);

    if (self && !succeeded(stk_runner_create(NULL, &self->runner)))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static void runner_dealloc(runner_object *self)
{
    stk_runner_destroy(self->runner);
    free_instance((PyObject *)self);
}

static PyMethodDef methods[] = {
    {"add", (PyCFunction)runner_add, METH_VARARGS, NULL},
    {"run", (PyCFunction)runner_run, METH_VARARGS, NULL},
    {0},
};

PyType_Spec runner_spec = {
    .name = "stoker._core.Runner",
    .basicsize = sizeof(runner_object),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = (PyType_Slot[]){{Py_tp_new, runner_new},
                             {Py_tp_dealloc, runner_dealloc},
                             {Py_tp_methods, methods},
                             {0}},
};
