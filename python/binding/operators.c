/* Operator descriptors as plain Python data. */
#include "binding.h"

PyObject *load_plugin(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *path = NULL;
    return PyArg_ParseTuple(args, "y", &path) ? none_or_raise(stk_load_plugin(path)) : NULL;
}

PyObject *load_plugin_path(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
    return none_or_raise(stk_load_plugin_path());
}

PyObject *closest_name(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *typed = NULL, *best = NULL;
    PyObject *names = NULL;

    if (!PyArg_ParseTuple(args, "yO!", &typed, &PyList_Type, &names))
        return NULL;
    for (Py_ssize_t i = 0; i < PyList_Size(names); i++) {
        const char *name = PyUnicode_AsUTF8AndSize(PyList_GetItem(names, i), NULL);
        if (!name)
            return NULL;
        best = stk_closer_name(typed, best, name);
    }
    return Py_BuildValue("z", best);
}

static int count_operators(void)
{
    int count = 0;
    while (stk_operator_at(count))
        count++;
    return count;
}

bool find_operator(const char *name, const stk_op **op)
{
    *op = &python_function_op;
    return !strcmp(name, python_function_op.name) || succeeded(stk_find_operator(name, op));
}

static PyObject *word_at(const void *words, Py_ssize_t index)
{
    return PyUnicode_FromString(((const char *const *)words)[index]);
}

static PyObject *word_list(const char *const *words)
{
    Py_ssize_t count = 0;
    while (words && words[count])
        count++;
    return list_of(count, word_at, words);
}

static PyObject *operator_names(const void *unused, Py_ssize_t index)
{
    const stk_op *op = index ? stk_operator_at((int)index - 1) : &python_function_op;

    (void)unused;
    return Py_BuildValue("(sNN)", op->name, word_list(op->old_names),
                         PyBool_FromLong(op->traits & STK_OP_HIDDEN));
}

PyObject *list_operators(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
    return list_of(count_operators() + 1, operator_names, NULL);
}

static PyObject *float_at(const void *floats, Py_ssize_t index)
{
    return PyFloat_FromDouble(((const float *)floats)[index]);
}

static PyObject *describe_param(const stk_param *param)
{
    return Py_BuildValue(
        "(sizzNNNNdzNN)", param->name, param->kind, param->old_name, param->doc,
        PyBool_FromLong(param->required), PyBool_FromLong(param->optional),
        PyBool_FromLong(param->per_sample), PyBool_FromLong(param->hint), param->value, param->text,
        list_of(param->list.count, float_at, param->list.at), word_list(param->choices));
}

static bool append_params(PyObject *list, const stk_param *table)
{
    for (const stk_param *given = table; given && given->size; given = stk_next_param(given)) {
        stk_param param = {0}; /* A plug-in's may be older, and so smaller. */
        memcpy(&param, given, given->size);
        if (param.kind == STK_PARAM_GROUP) {
            if (!append_params(list, param.group))
                return false;
            continue;
        }
        PyObject *entry = describe_param(&param);
        const bool appended = entry && PyList_Append(list, entry) == 0;
        Py_XDECREF(entry);
        if (!appended)
            return false;
    }
    return true;
}

PyObject *describe_operator(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *name = NULL;
    const stk_op *op = NULL;

    if (!PyArg_ParseTuple(args, "s", &name) || !find_operator(name, &op))
        return NULL;
    PyObject *params = PyList_New(0);
    if (!params || !append_params(params, op->params) ||
        !append_params(params, stk_common_params())) {
        Py_XDECREF(params);
        return NULL;
    }
    return Py_BuildValue("(ssiiN)", op->name, op->doc ? op->doc : "", op->min_inputs,
                         op->max_inputs, params);
}
