/* _core.Graph, and Python's values as a node's arguments. */
#include "binding.h"

/* A node's spec, and the memory behind it. Its text and numbers stay in Python's objects. */
typedef struct {
    stk_node_spec spec;
    stk_port *inputs;
    stk_arg *args;
    Py_buffer *views;
    Py_ssize_t arg_count;
} draft;

static void discard(draft *node)
{
    for (Py_ssize_t i = 0; i < node->arg_count; i++) {
        if (node->args[i].kind == STK_ARG_STRINGS)
            PyMem_Free((void *)node->args[i].strings.at);
        if (node->views[i].obj)
            PyBuffer_Release(&node->views[i]);
    }
    PyMem_Free(node->inputs);
    PyMem_Free(node->args);
    PyMem_Free(node->views);
}

static bool read_port(PyObject *pair, stk_port *port)
{
    return PyArg_ParseTuple(pair, "ii", &port->node, &port->output);
}

static bool read_strings(PyObject *list, stk_strings *strings)
{
    const Py_ssize_t count = PyList_Size(list);
    char **pointers = PyMem_Calloc((size_t)count, sizeof *pointers);

    *strings = (stk_strings){(const char *const *)pointers, count};
    if (!pointers)
        return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count; i++)
        if (PyBytes_AsStringAndSize(PyList_GetItem(list, i), &pointers[i], NULL) < 0)
            return false;
    return true;
}

static bool read_arg(PyObject *value, stk_arg *arg, Py_buffer *view)
{
    if (PyTuple_Check(value)) {
        arg->kind = STK_ARG_PORT;
        return read_port(value, &arg->port);
    }
    if (PyList_Check(value)) {
        arg->kind = STK_ARG_STRINGS;
        return read_strings(value, &arg->strings);
    }
    if (PyCallable_Check(value) || PyCapsule_CheckExact(value)) {
        arg->kind = STK_ARG_POINTER;
        arg->pointer = PyCapsule_CheckExact(value) ? PyCapsule_GetPointer(value, NULL) : value;
        return arg->pointer;
    }
    arg->kind = STK_ARG_NUMBERS;
    return PyObject_GetBuffer(value, view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) == 0 &&
           describe_array(view, 0, "", &arg->numbers);
}

static bool read_node(draft *node, const char *name, PyObject *inputs, PyObject *args)
{
    const Py_ssize_t input_count = PyList_Size(inputs), arg_count = PyDict_Size(args);
    const stk_op *op = NULL;
    PyObject *key = NULL, *value = NULL;

    if (!find_operator(name, &op))
        return false;
    node->spec.size = sizeof node->spec;
    node->spec.op = op == &python_function_op ? NULL : name;
    node->spec.descriptor = node->spec.op ? NULL : op;
    node->spec.input_count = (int)input_count;
    node->spec.inputs = node->inputs = PyMem_Calloc((size_t)input_count, sizeof(stk_port));
    node->spec.args = node->args = PyMem_Calloc((size_t)arg_count + 1, sizeof(stk_arg));
    node->views = PyMem_Calloc((size_t)arg_count, sizeof(Py_buffer));
    if (!node->inputs || !node->args || !node->views)
        return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < input_count; i++)
        if (!read_port(PyList_GetItem(inputs, i), &node->inputs[i]))
            return false;
    for (Py_ssize_t at = 0; PyDict_Next(args, &at, &key, &value);) {
        const Py_ssize_t i = node->arg_count++;
        if (!(node->args[i].name = PyUnicode_AsUTF8AndSize(key, NULL)) ||
            !read_arg(value, &node->args[i], &node->views[i]))
            return false;
    }
    return true;
}

PyObject *check_node(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *name = NULL;
    PyObject *inputs = NULL, *arguments = NULL;
    draft node = {0};
    int output_count = 0;

    const bool good =
        PyArg_ParseTuple(args, "sO!O!", &name, &PyList_Type, &inputs, &PyDict_Type, &arguments) &&
        read_node(&node, name, inputs, arguments) &&
        succeeded(stk_check_node(&node.spec, &output_count));
    discard(&node);
    return good ? PyLong_FromLong(output_count) : NULL;
}

static PyObject *graph_add(graph_object *self, PyObject *args)
{
    const char *name = NULL;
    PyObject *inputs = NULL, *arguments = NULL;
    draft node = {0};
    stk_port first = {0};
    int clone = 0;

    bool good = PyArg_ParseTuple(args, "sO!O!yp", &name, &PyList_Type, &inputs, &PyDict_Type,
                                 &arguments, &node.spec.origin, &clone);
    node.spec.clone = clone;
    good = good && read_node(&node, name, inputs, arguments) &&
           succeeded(stk_graph_add(self->graph, &node.spec, &first));
    discard(&node);
    return good ? PyLong_FromLong(first.node) : NULL;
}

static PyObject *graph_add_output(graph_object *self, PyObject *pair)
{
    stk_port port;
    return read_port(pair, &port) ? none_or_raise(stk_graph_add_output(self->graph, port)) : NULL;
}

static PyObject *graph_expect_output(graph_object *self, PyObject *args)
{
    int index = 0, type = 0, ndim = 0;
    const char *layout = NULL;

    if (!PyArg_ParseTuple(args, "iiiz", &index, &type, &ndim, &layout))
        return NULL;
    return none_or_raise(stk_graph_expect_output(self->graph, index, type, ndim, layout));
}

static PyObject *graph_name_output(graph_object *self, PyObject *args)
{
    int index = 0;
    const char *name = NULL;

    if (!PyArg_ParseTuple(args, "is", &index, &name))
        return NULL;
    return none_or_raise(stk_graph_name_output(self->graph, index, name));
}

static PyObject *graph_output_name(graph_object *self, PyObject *args)
{
    int index = 0;

    if (!PyArg_ParseTuple(args, "i", &index))
        return NULL;
    return Py_BuildValue("z", stk_graph_output_name(self->graph, index));
}

static PyObject *graph_output_count(graph_object *self, PyObject *Py_UNUSED(unused))
{
    return PyLong_FromLong(stk_graph_output_count(self->graph));
}

static PyObject *graph_save(graph_object *self, PyObject *tuple)
{
    stk_options options;
    char *json = NULL;

    if (!read_options(tuple, &options))
        return NULL;
    const stk_status status = stk_graph_save(self->graph, &options, &json);
    return take_text(status, json);
}

PyObject *load_graph(PyObject *Py_UNUSED(module), PyObject *json)
{
    stk_options options = {.size = sizeof options};
    char *data = NULL;
    Py_ssize_t bytes = 0;

    if (PyBytes_AsStringAndSize(json, &data, &bytes) < 0)
        return NULL;
    graph_object *self = (graph_object *)PyType_GenericAlloc(graph_type, 0);
    if (self && !succeeded(stk_graph_load(data, (size_t)bytes, &self->graph, &options)))
        Py_CLEAR(self);
    return self ? Py_BuildValue("(NN)", self, options_tuple(&options)) : NULL;
}

static PyObject *graph_new(PyTypeObject *type, PyObject *Py_UNUSED(args),
                           PyObject *Py_UNUSED(names))
{
    graph_object *self = (graph_object *)PyType_GenericAlloc(type, 0);

    if (self && !succeeded(stk_graph_create(&self->graph)))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static void graph_dealloc(graph_object *self)
{
    stk_graph_destroy(self->graph);
    free_instance((PyObject *)self);
}

static PyMethodDef methods[] = {
    {"add", (PyCFunction)graph_add, METH_VARARGS, NULL},
    {"add_output", (PyCFunction)graph_add_output, METH_O, NULL},
    {"expect_output", (PyCFunction)graph_expect_output, METH_VARARGS, NULL},
    {"name_output", (PyCFunction)graph_name_output, METH_VARARGS, NULL},
    {"output_name", (PyCFunction)graph_output_name, METH_VARARGS, NULL},
    {"output_count", (PyCFunction)graph_output_count, METH_NOARGS, NULL},
    {"save", (PyCFunction)graph_save, METH_O, NULL},
    {0},
};

PyType_Spec graph_spec = {
    .name = "stoker._core.Graph",
    .basicsize = sizeof(graph_object),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots =
        (PyType_Slot[]){
            {Py_tp_new, graph_new}, {Py_tp_dealloc, graph_dealloc}, {Py_tp_methods, methods}, {0}},
};
