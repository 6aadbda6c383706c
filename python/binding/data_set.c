/* The data sets of fn.readers.indexed, as capsules. A capsule holds no reference: the
 * object in stoker._operators.indexed that has it keeps what it points to alive. */
#include "binding.h"

#include <stoker/data_set.h>
#include <string.h>

typedef struct {
    stk_data_set data;
    stk_rows arrays[];
} array_set;

static void free_capsule(PyObject *capsule)
{
    PyMem_Free(PyCapsule_GetPointer(capsule, NULL));
}

PyObject *new_capsule(size_t bytes, void **memory)
{
    if (!(*memory = PyMem_Calloc(1, bytes))) {
        PyErr_NoMemory();
        return NULL;
    }
    PyObject *capsule = PyCapsule_New(*memory, NULL, free_capsule);
    if (!capsule)
        PyMem_Free(*memory);
    return capsule;
}

static PyObject *make_data_set(stk_data_set data, int array_count, array_set **made)
{
    void *memory = NULL;
    PyObject *capsule =
        new_capsule(sizeof(array_set) + (size_t)array_count * sizeof(stk_rows), &memory);

    if (!capsule)
        return NULL;
    array_set *set = memory;
    set->data = data;
    set->data.size = sizeof data;
    set->data.arrays = array_count ? set->arrays : NULL;
    *made = set;
    return capsule;
}

static bool describe_rows(PyObject *array, stk_rows *rows)
{
    Py_buffer view;

    if (!open_array(array, &view))
        return false;
    const bool described = describe_array(&view, 1, "", &rows->first);
    rows->stride = described ? view.strides[0] : 0;
    PyBuffer_Release(&view);
    return described;
}

PyObject *array_data_set(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *arrays = NULL;
    long long length = 0;
    array_set *set = NULL;

    if (!PyArg_ParseTuple(args, "O!L", &PyList_Type, &arrays, &length))
        return NULL;
    const int count = (int)PyList_Size(arrays);
    PyObject *capsule =
        make_data_set((stk_data_set){.length = length, .output_count = count}, count, &set);
    for (int i = 0; capsule && i < count; i++)
        if (!describe_rows(PyList_GetItem(arrays, i), &set->arrays[i]))
            Py_CLEAR(capsule);
    return capsule;
}

int take_gil(void *owner)
{
    const PyGILState_STATE gil = PyGILState_Ensure();

    Py_XDECREF(PyObject_CallMethod(owner, "enter", NULL));
    PyErr_Clear();
    return (int)gil;
}

void drop_gil(void *Py_UNUSED(owner), int gil)
{
    PyGILState_Release((PyGILState_STATE)gil);
}

static stk_status give_array(stk_workspace *ws, int output, PyObject *array)
{
    Py_buffer view;
    stk_tensor item;

    if (!array || !open_array(array, &view))
        return fail_with_exception();
    const stk_status status = describe_array(&view, 0, "", &item) ? stk_give_item(ws, output, &item)
                                                                  : fail_with_exception();
    PyBuffer_Release(&view);
    return status;
}

static stk_status give_text(stk_workspace *ws, int output, PyObject *string)
{
    Py_ssize_t bytes = 0;
    const char *text = PyUnicode_AsUTF8AndSize(string, &bytes);

    if (!text)
        return fail_with_exception();
    STK_TRY(stk_give_item(ws, output,
                          &(stk_tensor){(void *)text, STK_UINT8, 1, {bytes}, .strides = {1}}));
    if (!stk_output(ws, output)->layout[0])
        stk_tensor_set_layout(stk_output(ws, output), STK_TEXT_LAYOUT);
    return STK_OK;
}

static stk_status give_part(stk_workspace *ws, int output, PyObject *part)
{
    if (part && PyUnicode_Check(part))
        return give_text(ws, output, part);
    STK_TRY(give_array(ws, output, part));
    if (strcmp(stk_output(ws, output)->layout, STK_TEXT_LAYOUT) != 0)
        return STK_OK;
    return stk_fail(STK_ERROR_DATA, "output %d is text, but this item has no str for it", output);
}

static stk_status read_item(void *owner, int64_t index, stk_workspace *ws)
{
    PyObject *parts = PyObject_CallMethod(owner, "read", "L", (long long)index);
    stk_status status = parts ? STK_OK : fail_with_exception();

    for (int i = 0; status == STK_OK && i < stk_output_count(ws); i++)
        status = give_part(ws, i, PyList_GetItem(parts, i));
    Py_XDECREF(parts);
    return status;
}

PyObject *item_data_set(PyObject *Py_UNUSED(module), PyObject *args)
{
    stk_data_set data = {.read = read_item, .enter = take_gil, .leave = drop_gil};
    PyObject *owner = NULL;
    long long length = 0;
    array_set *set = NULL;

    if (!PyArg_ParseTuple(args, "OLi", &owner, &length, &data.output_count))
        return NULL;
    data.context = owner;
    data.length = length;
    return make_data_set(data, 0, &set);
}
