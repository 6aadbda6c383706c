/* A stk_s3_credential_source that calls Python. */
#include "binding.h"

#include <stdio.h>
#include <stoker/storage.h>

static PyObject *function; /* The GIL guards it. */

#define COPY(field, text) ((size_t)snprintf(field, sizeof(field), "%s", text) < sizeof(field))

static stk_status copy_credentials(PyObject *given, stk_s3_credentials *credentials)
{
    const char *id = NULL, *secret = NULL, *token = NULL;

    if (!given || !PyArg_ParseTuple(given, "sss", &id, &secret, &token)) {
        const bool is_transient = PyErr_ExceptionMatches(PyExc_ConnectionError);
        if (PyErr_ExceptionMatches(PyExc_KeyboardInterrupt))
            PyErr_SetInterrupt();
        return stk_flag_error(fail_with_exception(), is_transient ? STK_RETRYABLE : 0);
    }
    if (COPY(credentials->access_key_id, id) && COPY(credentials->secret_access_key, secret) &&
        COPY(credentials->session_token, token))
        return STK_OK;
    return stk_fail(STK_ERROR_ARGUMENT, "botocore's credentials are too long");
}

static stk_status get(void *Py_UNUSED(context), bool after_refusal, stk_s3_credentials *credentials)
{
    const PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *given = PyObject_CallFunction(function, "O", after_refusal ? Py_True : Py_False);
    const stk_status status = copy_credentials(given, credentials);

    Py_XDECREF(given);
    PyGILState_Release(gil);
    return status;
}

PyObject *set_credential_source(PyObject *Py_UNUSED(module), PyObject *given)
{
    static const stk_s3_credential_source source = {.size = sizeof source, .get = get};

    /* The old one is kept, since a thread may be on its way to it. */
    if (given != Py_None)
        function = Py_NewRef(given);
    stk_set_s3_credential_source(given != Py_None ? &source : NULL);
    Py_RETURN_NONE;
}
