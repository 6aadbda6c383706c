/* The operator behind fn.python_function. It takes the GIL once for each batch. */
#include "binding.h"

typedef struct {
    void *function; /* a stoker._operators.python_function.FunctionCallback */
    int64_t num_outputs;
    stk_strings output_layouts;
} function_args;

static const stk_param params[] = {
    STK_PARAM(POINTER, function_args, function, .required = true, .doc = "What to call."),
    STK_PARAM(INT, function_args, num_outputs, .value = 1, .max = 256,
              .doc = "How many results it gives."),
    STK_PARAM(STRINGS, function_args, output_layouts, .optional = true,
              .doc = "A layout for each of the first results."),
    {0},
};

static int count_outputs(const void *args)
{
    return (int)((const function_args *)args)->num_outputs;
}

static const char *layout_of(const function_args *args, int output)
{
    return output < args->output_layouts.count ? args->output_layouts.at[output] : "";
}

static stk_status infer(stk_workspace *ws)
{
    const function_args *args = stk_args(ws);

    if (args->output_layouts.count > args->num_outputs)
        return stk_fail(STK_ERROR_ARGUMENT, "there are more 'output_layouts' than outputs");
    return STK_OK;
}

typedef struct {
    const stk_workspace *ws;
    int input;
} input_column;

/* A copy, because the function may keep or change what it gets. */
static PyObject *copy_sample(const void *context, Py_ssize_t sample)
{
    const input_column *column = context;
    const stk_tensor *tensor = stk_sample_input(column->ws, column->input, (int)sample);

    return Py_BuildValue(
        "(NiN)", PyByteArray_FromStringAndSize(tensor->data, (Py_ssize_t)stk_tensor_bytes(tensor)),
        tensor->type, shape_tuple(tensor));
}

static PyObject *copy_input(const void *ws, Py_ssize_t input)
{
    return list_of(stk_sample_count(ws), copy_sample, &(input_column){ws, (int)input});
}

static stk_status store(stk_workspace *ws, int output, const stk_tensor *result)
{
    stk_output_like(ws, output, result);
    STK_TRY(stk_allocate_output(ws, output));
    stk_tensor_copy(stk_output(ws, output), result);
    return STK_OK;
}

/* From here on, STK_ERROR_CALLBACK stands for a Python exception. */
static stk_status store_array(stk_workspace *ws, int output, PyObject *array)
{
    Py_buffer view;
    stk_tensor result;

    if (!array || !open_array(array, &view))
        return STK_ERROR_CALLBACK;
    const stk_status status = describe_array(&view, 0, layout_of(stk_args(ws), output), &result)
                                  ? store(ws, output, &result)
                                  : STK_ERROR_CALLBACK;
    PyBuffer_Release(&view);
    return status;
}

static stk_status store_results(stk_workspace *ws, PyObject *results)
{
    for (int sample = 0; sample < stk_sample_count(ws); sample++) {
        STK_TRY(stk_select_sample(ws, sample));
        for (int output = 0; output < stk_output_count(ws); output++) {
            PyObject *arrays = PyList_GetItem(results, output);
            STK_TRY(store_array(ws, output, arrays ? PyList_GetItem(arrays, sample) : NULL));
        }
    }
    return STK_OK;
}

stk_status fail_with_exception(void)
{
    PyObject *type = NULL, *value = NULL, *traceback = NULL;
    const stk_status status =
        PyErr_ExceptionMatches(PyExc_MemoryError) ? STK_ERROR_MEMORY : STK_ERROR_CALLBACK;

    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    PyObject *text = value ? PyObject_Str(value) : NULL;
    const char *message = text ? PyUnicode_AsUTF8AndSize(text, NULL) : NULL;
    PyErr_Clear();
    PyObject *raised = value ? PyObject_GetAttrString(value, "_raised") : NULL;
    PyErr_Clear();
    stk_fail(status, "%s", message ? message : "the function failed");
    if (raised && raised != Py_None)
        attach_object(status, raised);
    Py_XDECREF(raised);
    Py_XDECREF(text);
    Py_XDECREF(type);
    Py_XDECREF(value);
    Py_XDECREF(traceback);
    return status;
}

static PyObject *call_adapter(const stk_workspace *ws, PyObject *adapter)
{
    PyObject *entered = PyObject_CallMethod(adapter, "enter", NULL);

    if (!entered)
        return NULL;
    Py_DECREF(entered);
    return PyObject_CallFunction(adapter, "LiN", (long long)stk_iteration(ws), stk_sample_count(ws),
                                 list_of(stk_input_count(ws), copy_input, ws));
}

static stk_status run_batch(stk_workspace *ws)
{
    const function_args *args = stk_args(ws);
    const PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *results = call_adapter(ws, args->function);
    stk_status status = results ? store_results(ws, results) : STK_ERROR_CALLBACK;

    if (status == STK_ERROR_CALLBACK)
        status = fail_with_exception();
    Py_XDECREF(results);
    PyGILState_Release(gil);
    return status;
}

const stk_op python_function_op = {
    .size = sizeof(stk_op),
    .name = "python_function",
    .doc = "Calls a Python function on NumPy arrays.",
    .max_inputs = 256,
    .count_outputs = count_outputs,
    .params = params,
    .args_size = sizeof(function_args),
    .traits = STK_OP_IMPURE | STK_OP_SIDE_EFFECTS | STK_OP_SERIAL,
    .infer = infer,
    .run_batch = run_batch,
};
