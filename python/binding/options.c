/* stk_options as a tuple, in the order of the fields of Python's Options. */
#include "binding.h"

typedef struct {
    size_t offset;
    enum { FLAG, INT, INT64, REAL, TEXT /* bytes or None */ } kind;
} field;

#define FIELD(name, kind)                                                                          \
    {                                                                                              \
        offsetof(stk_options, name), kind                                                          \
    }

/* clang-format off */
static const field fields[] = {
    FIELD(batch_size, INT),
    FIELD(num_threads, INT),
    FIELD(seed, INT64),
    FIELD(cpu_queue_depth, INT),
    FIELD(gpu_queue_depth, INT),
    FIELD(concurrency, INT),
    FIELD(queue_policy, INT),
    FIELD(set_affinity, FLAG),
    FIELD(device_id, INT),
    FIELD(stream_policy, INT),
    FIELD(max_streams, INT),
    FIELD(max_memory, INT64),
    FIELD(retry_seconds, REAL),
    FIELD(read_ahead_bytes, INT64),
    FIELD(stall_seconds, INT64),
    FIELD(max_pixels, INT64),
    FIELD(max_sample_bytes, INT64),
    FIELD(max_jpeg_scans, INT64),
    FIELD(jpeg_index, TEXT),
    FIELD(jpeg_index_group, TEXT),
    FIELD(jpeg_index_bytes, INT64),
    FIELD(cache, TEXT),
    FIELD(cache_bytes, INT64),
    FIELD(keep_damaged_shards, FLAG),
    FIELD(max_video_frames, INT64),
    FIELD(max_clip_frames, INT64),
    FIELD(max_audio_samples, INT64),
    FIELD(max_sample_rate, INT64),
};
/* clang-format on */

enum { FIELD_COUNT = sizeof fields / sizeof *fields };

static bool read_field(const field *entry, PyObject *value, void *place)
{
    switch (entry->kind) {
    case FLAG:
        *(bool *)place = PyObject_IsTrue(value);
        return !PyErr_Occurred();
    case INT:
        return PyArg_Parse(value, "i", place);
    case INT64:
        return PyArg_Parse(value, "L", place);
    case REAL:
        return PyArg_Parse(value, "d", place);
    default:
        return value == Py_None || PyArg_Parse(value, "y", place);
    }
}

int read_options(PyObject *tuple, stk_options *options)
{
    *options = (stk_options){.size = sizeof *options};
    for (int i = 0; i < FIELD_COUNT; i++) {
        PyObject *value = PyTuple_GetItem(tuple, i);
        if (!value || !read_field(&fields[i], value, (char *)options + fields[i].offset))
            return false;
    }
    return true;
}

static PyObject *value_of(const field *entry, const void *place)
{
    switch (entry->kind) {
    case FLAG:
        return PyBool_FromLong(*(const bool *)place);
    case INT:
        return PyLong_FromLong(*(const int *)place);
    case INT64:
        return PyLong_FromLongLong(*(const int64_t *)place);
    case REAL:
        return PyFloat_FromDouble(*(const double *)place);
    default:
        return Py_BuildValue("y", *(const char *const *)place);
    }
}

PyObject *options_tuple(const stk_options *options)
{
    PyObject *tuple = PyTuple_New(FIELD_COUNT);

    for (int i = 0; tuple && i < FIELD_COUNT; i++) {
        PyObject *value = value_of(&fields[i], (const char *)options + fields[i].offset);
        if (!value || PyTuple_SetItem(tuple, i, value) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}
