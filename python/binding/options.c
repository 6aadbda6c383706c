/* stk_options as a tuple, in the order of stoker._runtime.engine.Options. */
#include "binding.h"

int read_options(PyObject *tuple, stk_options *options)
{
    long long seed = 0, max_memory = 0;
    int concurrency = 0, queue_policy = 0, set_affinity = 0, stream_policy = 0;

    *options = (stk_options){.size = sizeof *options};
    if (!PyArg_ParseTuple(tuple, "iiLiiiipiiiL", &options->batch_size, &options->num_threads, &seed,
                          &options->cpu_queue_depth, &options->gpu_queue_depth, &concurrency,
                          &queue_policy, &set_affinity, &options->device_id, &stream_policy,
                          &options->max_streams, &max_memory))
        return false;
    options->seed = seed;
    options->concurrency = concurrency;
    options->queue_policy = queue_policy;
    options->set_affinity = set_affinity;
    options->stream_policy = stream_policy;
    options->max_memory = max_memory;
    return true;
}

PyObject *options_tuple(const stk_options *options)
{
    return Py_BuildValue(
        "(iiLiiiiNiiiL)", options->batch_size, options->num_threads, (long long)options->seed,
        options->cpu_queue_depth, options->gpu_queue_depth, options->concurrency,
        options->queue_policy, PyBool_FromLong(options->set_affinity), options->device_id,
        options->stream_policy, options->max_streams, (long long)options->max_memory);
}
