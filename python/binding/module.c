#include "binding.h"

#include <stoker/jpeg_index.h>

PyTypeObject *graph_type, *pipeline_type, *batch_type;

static PyTypeObject *loader_type, *runner_type;
static PyObject *make_error; /* stoker.errors._make_error */
PyObject *bad_sample_warning;

PyObject *message_text(const char *message)
{
    return PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "backslashreplace");
}

static PyObject *text_or_none(const char *text)
{
    return text ? message_text(text) : Py_NewRef(Py_None);
}

bool succeeded(stk_status status)
{
    if (status == STK_OK)
        return true;
    const stk_error *error = stk_last_error_info();
    PyObject *arguments = Py_BuildValue(
        "(iNNNNNNiLIO)", status, message_text(stk_last_error()), message_text(error->cause),
        text_or_none(error->op), text_or_none(error->node), text_or_none(error->origin),
        error->source ? PyUnicode_DecodeFSDefault(error->source) : Py_NewRef(Py_None),
        error->sample, (long long)error->index, error->flags, attached_object(error));
    stk_clear_error();
    PyObject *exception = arguments ? PyObject_CallObject(make_error, arguments) : NULL;
    if (exception)
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
    Py_XDECREF(arguments);
    return false;
}

PyObject *none_or_raise(stk_status status)
{
    return succeeded(status) ? Py_NewRef(Py_None) : NULL;
}

PyObject *take_text(stk_status status, char *text)
{
    PyObject *bytes = succeeded(status) ? PyBytes_FromString(text) : NULL;

    stk_text_free(text);
    return bytes;
}

void free_instance(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);

    PyObject_Free(self);
    Py_DECREF(type);
}

PyObject *list_of(Py_ssize_t count, PyObject *(*item)(const void *context, Py_ssize_t index),
                  const void *context)
{
    PyObject *list = PyList_New(count);

    for (Py_ssize_t i = 0; list && i < count; i++) {
        PyObject *made = item(context, i);
        if (!made || PyList_SetItem(list, i, made) < 0)
            Py_CLEAR(list);
    }
    return list;
}

PyObject *int_at(const void *numbers, Py_ssize_t index)
{
    return PyLong_FromLong(((const int *)numbers)[index]);
}

static PyObject *simulator_report(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
    stk_simulator_info report = {.size = sizeof report};

    if (!succeeded(stk_describe_simulator(&report)))
        return NULL;
    return Py_BuildValue("(LLLLLLL)", (long long)report.hazards, (long long)report.launches,
                         (long long)report.transfers, (long long)report.objects,
                         (long long)report.device_bytes, (long long)report.ptx_launches,
                         (long long)report.pinned_calls);
}

static PyObject *jpeg_index_info(PyObject *Py_UNUSED(module), PyObject *args)
{
    stk_jpeg_index_info info = {.size = sizeof info};
    stk_options options = {.size = sizeof options};

    if (!PyArg_ParseTuple(args, "|O&", read_options, &options) ||
        !succeeded(stk_describe_jpeg_index_for(&options, &info)))
        return NULL;
    return Py_BuildValue("(iLLL)", (int)info.place, (long long)info.entries, (long long)info.bytes,
                         (long long)info.budget);
}

static PyMethodDef functions[] = {
    {"operators", list_operators, METH_NOARGS, NULL},
    {"load_plugin", load_plugin, METH_VARARGS, NULL},
    {"load_plugin_path", load_plugin_path, METH_NOARGS, NULL},
    {"closest_name", closest_name, METH_VARARGS, NULL},
    {"describe", describe_operator, METH_VARARGS, NULL},
    {"simulator_report", simulator_report, METH_NOARGS, NULL},
    {"jpeg_index_info", jpeg_index_info, METH_VARARGS, NULL},
    {"make_capsule", make_capsule, METH_VARARGS, NULL},
    {"read_capsule", read_capsule, METH_O, NULL},
    {"copy_to_gpu", copy_to_gpu, METH_O, NULL},
    {"array_data_set", array_data_set, METH_VARARGS, NULL},
    {"item_data_set", item_data_set, METH_VARARGS, NULL},
    {"arrow_table", import_arrow_table, METH_VARARGS, NULL},
    {"parquet_decoder", make_parquet_decoder, METH_O, NULL},
    {"read_parquet_file", read_parquet_file, METH_VARARGS, NULL},
    {"fallback", make_fallback, METH_O, NULL},
    {"set_credential_source", set_credential_source, METH_O, NULL},
    {"load", load_graph, METH_O, NULL},
    {"source_lengths", source_lengths, METH_VARARGS, NULL},
    {"shard_size", shard_size, METH_VARARGS, NULL},
    {"carry_over", carry_over, METH_VARARGS, NULL},
    {"check_node", check_node, METH_VARARGS, NULL},
    {0},
};

static struct PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT,
    .m_name = "stoker._core",
    .m_size = -1,
    .m_methods = functions,
};

static bool add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **type)
{
    *type = (PyTypeObject *)PyType_FromSpec(spec);
    return *type && PyModule_AddType(module, *type) == 0;
}

static bool fill_module(PyObject *module)
{
    PyObject *errors = PyImport_ImportModule("stoker.errors");

    make_error = errors ? PyObject_GetAttrString(errors, "_make_error") : NULL;
    bad_sample_warning = make_error ? PyObject_GetAttrString(errors, "BadSampleWarning") : NULL;
    Py_XDECREF(errors);
    return bad_sample_warning && offer_fsspec() && add_type(module, &graph_spec, &graph_type) &&
           add_type(module, &profile_spec, &profile_type) &&
           add_type(module, &pipeline_spec, &pipeline_type) &&
           add_type(module, &batch_spec, &batch_type) &&
           PyModule_AddFunctions(module, stream_pass_functions) == 0 &&
           add_type(module, &runner_spec, &runner_type) &&
           add_type(module, &loader_spec, &loader_type) &&
           PyModule_AddStringConstant(module, "version", stk_version()) == 0;
}

PyMODINIT_FUNC PyInit__core(void);
PyMODINIT_FUNC PyInit__core(void)
{
    PyObject *module = PyModule_Create(&definition);

    if (module && !fill_module(module))
        Py_CLEAR(module);
    return module;
}
