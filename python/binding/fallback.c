/* A stk_fallback that calls Python, as a capsule. Its owner keeps the capsule alive. */
#include "binding.h"

#include <stoker/fallback.h>

static stk_status keep_pixels(stk_workspace *ws, PyObject *array, stk_tensor *pixels)
{
    Py_buffer view;
    stk_tensor given;
    stk_status status = STK_OK;

    if (!array || !open_array(array, &view))
        return fail_with_exception();
    if (describe_array(&view, 0, "HWC", &given)) {
        *pixels = given;
        stk_tensor_set_dense_strides(pixels);
        if ((pixels->data = stk_scratch(ws, stk_tensor_bytes(pixels))))
            stk_tensor_copy(pixels, &given);
        else
            status = STK_ERROR_MEMORY;
    } else {
        status = fail_with_exception();
    }
    PyBuffer_Release(&view);
    return status;
}

static stk_status decode(void *owner, stk_workspace *ws, const char *fault, stk_tensor *pixels)
{
    const stk_tensor *file = stk_input(ws, 0);
    const int gil = take_gil(owner);
    PyObject *array = PyObject_CallMethod(
        owner, "decode", "NyN", PyBytes_FromStringAndSize(file->data, (Py_ssize_t)file->shape[0]),
        file->source ? file->source : "", message_text(fault));
    const stk_status status = keep_pixels(ws, array, pixels);

    Py_XDECREF(array);
    drop_gil(owner, gil);
    return status;
}

PyObject *make_fallback(PyObject *Py_UNUSED(module), PyObject *owner)
{
    void *memory = NULL;
    PyObject *capsule = new_capsule(sizeof(stk_fallback), &memory);

    if (capsule)
        *(stk_fallback *)memory = (stk_fallback){sizeof(stk_fallback), decode, owner};
    return capsule;
}
