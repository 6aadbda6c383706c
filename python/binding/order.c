/* Counting the epochs of DALI's iterators. A reader is (epoch_size, num_shards, stick_to_shard). */
#include "binding.h"

#include <stoker/loader.h>
#include <stoker/reader.h>

static int read_reader(PyObject *tuple, stk_reader_info *reader)
{
    long long samples = 0, shards = 0;
    int sticks = 0;

    if (!PyArg_ParseTuple(tuple, "LLp", &samples, &shards, &sticks))
        return false;
    *reader =
        (stk_reader_info){sizeof *reader, samples, .num_shards = shards, .stick_to_shard = sticks};
    return (shards > 0 && shards <= INT_MAX) ||
           succeeded(stk_fail(STK_ERROR_ARGUMENT, "there are no shards"));
}

PyObject *shard_size(PyObject *Py_UNUSED(module), PyObject *args)
{
    stk_reader_info reader;
    long long shard = 0;

    if (!PyArg_ParseTuple(args, "O&L", read_reader, &reader, &shard))
        return NULL;
    return PyLong_FromLongLong(stk_shard_size(&reader, shard));
}

static PyObject *int64_at(const void *numbers, Py_ssize_t index)
{
    return PyLong_FromLongLong(((const int64_t *)numbers)[index]);
}

PyObject *carry_over(PyObject *Py_UNUSED(module), PyObject *args)
{
    stk_reader_info reader;
    long long read = 0, rotations = 0;
    PyObject *given = NULL, *result = NULL;

    if (!PyArg_ParseTuple(args, "O&LLO!", read_reader, &reader, &read, &rotations, &PyTuple_Type,
                          &given))
        return NULL;
    int64_t *ahead = PyMem_Calloc((size_t)reader.num_shards, sizeof *ahead), moved = rotations;
    if (!ahead)
        return PyErr_NoMemory();
    if (read_extents(given, (int)reader.num_shards, ahead)) {
        const long long most = stk_carry_over(&reader, read, &moved, ahead);
        result = Py_BuildValue("(LLN)", most, (long long)moved,
                               list_of(reader.num_shards, int64_at, ahead));
    }
    PyMem_Free(ahead);
    return result;
}

static PyObject *source_length(const void *pipeline, Py_ssize_t source)
{
    return PyLong_FromLongLong(stk_pipeline_source_length(pipeline, (int)source));
}

PyObject *source_lengths(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *pipeline = NULL;
    int count = 0;

    if (!PyArg_ParseTuple(args, "O!", pipeline_type, &pipeline))
        return NULL;
    while (stk_pipeline_source_length(pipeline_of(pipeline), count) > 0)
        count++;
    return list_of(count, source_length, pipeline_of(pipeline));
}
