/* The decoder of fn.readers.parquet, which calls stoker._tables.parquet. The capsule holds no
 * reference to the object that owns it. A cursor is a Python iterator. */
#include "binding.h"

#include <stdio.h>

/* pyarrow has no exception of its own for damage, so all but a lack of memory counts as that. */
static stk_status fail_to_decode(void)
{
    const stk_status status = fail_with_exception();

    if (status != STK_ERROR_CALLBACK)
        return status;
    char cause[1024];
    snprintf(cause, sizeof cause, "%s", stk_last_error_info()->cause);
    return stk_fail(STK_ERROR_DATA, "%s", cause);
}

static stk_status add_groups(stk_parquet_footer *footer, PyObject *groups)
{
    for (Py_ssize_t i = 0; i < PyList_Size(groups); i++) {
        long long rows = 0, bytes = 0;
        if (!PyArg_ParseTuple(PyList_GetItem(groups, i), "LL", &rows, &bytes))
            return fail_to_decode();
        STK_TRY(footer->add_group(footer, rows, bytes));
    }
    return STK_OK;
}

static stk_status take_footer(PyObject *result, stk_parquet_footer *footer)
{
    PyObject *schema = NULL, *groups = NULL;
    unsigned long long fingerprint = 0;
    long long extra_row_bytes = 0;

    if (!result ||
        !PyArg_ParseTuple(result, "OO!KL", &schema, &PyList_Type, &groups, &fingerprint,
                          &extra_row_bytes) ||
        !take_arrow_schema(schema, &footer->schema))
        return fail_to_decode();
    footer->fingerprint = fingerprint;
    footer->extra_row_bytes = extra_row_bytes;
    return add_groups(footer, groups);
}

static stk_status read_footer(void *owner, stk_parquet_file *file, stk_parquet_footer *footer)
{
    const int gil = take_gil(owner);
    PyObject *result = PyObject_CallMethod(owner, "read_footer", "NLi", PyLong_FromVoidPtr(file),
                                           (long long)file->bytes, footer->wants_sample);
    const stk_status status = take_footer(result, footer);

    Py_XDECREF(result);
    drop_gil(owner, gil);
    return status;
}

static stk_status open_cursor(void *owner, stk_parquet_file *file, int64_t group,
                              int64_t run_length, void **cursor)
{
    const int gil = take_gil(owner);

    *cursor = PyObject_CallMethod(owner, "read_runs", "NLKLL", PyLong_FromVoidPtr(file),
                                  (long long)file->bytes, (unsigned long long)file->fingerprint,
                                  (long long)group, (long long)run_length);
    const stk_status status = *cursor ? STK_OK : fail_to_decode();
    drop_gil(owner, gil);
    return status;
}

static stk_status take_run(PyObject *run, struct ArrowSchema *schema, struct ArrowArray *batch,
                           int64_t *bytes)
{
    PyObject *exported_schema = NULL, *exported_batch = NULL;
    long long size = 0;

    if (!run && !PyErr_Occurred())
        return stk_fail(STK_ERROR_DATA, "it has fewer rows than the footer says");
    if (!run || !PyArg_ParseTuple(run, "OOL", &exported_schema, &exported_batch, &size) ||
        !take_arrow_schema(exported_schema, schema) || !take_arrow_array(exported_batch, batch))
        return fail_to_decode();
    *bytes = size;
    return STK_OK;
}

static stk_status read_run(void *owner, void *cursor, struct ArrowSchema *schema,
                           struct ArrowArray *batch, int64_t *bytes)
{
    const int gil = take_gil(owner);
    PyObject *run = PyIter_Next(cursor);
    const stk_status status = take_run(run, schema, batch, bytes);

    Py_XDECREF(run);
    drop_gil(owner, gil);
    return status;
}

static void close_cursor(void *cursor)
{
    const PyGILState_STATE gil = PyGILState_Ensure();

    Py_DECREF((PyObject *)cursor);
    PyGILState_Release(gil);
}

PyObject *make_parquet_decoder(PyObject *Py_UNUSED(module), PyObject *owner)
{
    void *memory = NULL;
    PyObject *capsule = new_capsule(sizeof(stk_parquet_decoder), &memory);

    if (capsule)
        *(stk_parquet_decoder *)memory = (stk_parquet_decoder){
            sizeof(stk_parquet_decoder), owner, read_footer, open_cursor, read_run, close_cursor};
    return capsule;
}

/* The library keeps the error of a read, and reports that in place of this exception. */
PyObject *read_parquet_file(PyObject *Py_UNUSED(module), PyObject *args)
{
    void *pointer = NULL;
    long long offset = 0;
    Py_buffer to;

    if (!PyArg_ParseTuple(args, "O&Lw*", read_pointer, &pointer, &offset, &to))
        return NULL;
    stk_parquet_file *file = pointer;
    PyThreadState *thread = PyEval_SaveThread();
    const stk_status status = file->read(file, offset, to.buf, to.len);
    PyEval_RestoreThread(thread);
    PyBuffer_Release(&to);
    return status == STK_OK ? Py_NewRef(Py_None) : PyErr_Format(PyExc_OSError, "a read failed");
}
