/* Python's buffers as tensors. */
#include "binding.h"

bool open_array(PyObject *array, Py_buffer *view)
{
    return PyObject_GetBuffer(array, view, PyBUF_RECORDS_RO) == 0;
}

static stk_type element_type(const Py_buffer *view)
{
    const char *format = view->format ? view->format : "B";
    const int doublings = __builtin_ctzll((unsigned long long)view->itemsize | 16);

    if (*format == '@' || *format == '=' || *format == '<')
        format++;
    if (!format[0] || format[1] || doublings > 3)
        return STK_NO_TYPE;
    if (strchr("BHILQ", *format))
        return STK_UINT8 + doublings;
    if (strchr("bhilq", *format))
        return STK_INT8 + doublings;
    if (strchr("efd", *format))
        return STK_FLOAT16 + doublings - 1;
    return *format == '?' ? STK_BOOL : STK_NO_TYPE;
}

bool describe_rank(int ndim, const char *layout, stk_tensor *tensor)
{
    if (ndim > STK_MAX_RANK)
        return succeeded(stk_fail(STK_ERROR_LIMIT,
                                  "%d dimensions in a sample is above the limit; "
                                  "STOKER_MAX_RANK cannot be raised above %d",
                                  ndim, STK_MAX_RANK));
    if (ndim < 0 || strlen(layout) > STK_MAX_RANK)
        return succeeded(stk_fail(STK_ERROR_DATA,
                                  "a sample cannot have %d dimensions and the layout '%s'", ndim,
                                  layout));
    tensor->ndim = ndim;
    stk_tensor_set_layout(tensor, layout);
    return true;
}

bool read_extents(PyObject *tuple, int count, int64_t *extents)
{
    for (int axis = 0; axis < count && !PyErr_Occurred(); axis++) {
        PyObject *extent = PyTuple_GetItem(tuple, axis);
        extents[axis] = extent ? PyLong_AsLongLong(extent) : 0;
    }
    return !PyErr_Occurred();
}

int read_pointer(PyObject *number, void **pointer)
{
    *pointer = PyLong_AsVoidPtr(number);
    return !PyErr_Occurred();
}

bool describe_array(const Py_buffer *view, int skipped, const char *layout, stk_tensor *tensor)
{
    *tensor = (stk_tensor){.data = view->buf, .type = element_type(view)};
    if (tensor->type == STK_NO_TYPE)
        return succeeded(
            stk_fail(STK_ERROR_DATA, "an array of format '%s' holds no numbers", view->format));
    if (!describe_rank(view->ndim - skipped, layout, tensor))
        return false;
    for (int axis = 0; axis < tensor->ndim; axis++) {
        tensor->shape[axis] = view->shape[skipped + axis];
        tensor->strides[axis] = view->strides[skipped + axis];
    }
    return true;
}

PyObject *shape_tuple(const stk_tensor *tensor)
{
    PyObject *shape = PyTuple_New(tensor->ndim);

    for (int axis = 0; shape && axis < tensor->ndim; axis++) {
        PyObject *extent = PyLong_FromLongLong(tensor->shape[axis]);
        if (!extent || PyTuple_SetItem(shape, axis, extent) < 0)
            Py_CLEAR(shape);
    }
    return shape;
}
