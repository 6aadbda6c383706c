/* stoker._core: the public C API, as Python objects. _core.pyi gives the signatures.
 *
 * A function that gives false or NULL has set a Python exception. */
#ifndef STK_BINDING_H
#define STK_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdlib.h>
#include <stoker/op.h>
#include <stoker/stoker.h>
#include <stoker/table.h>
#include <string.h>

/* module.c */
extern PyTypeObject *graph_type, *pipeline_type, *batch_type;
extern PyObject *bad_sample_warning;
bool succeeded(stk_status status); /* raises the library's last error if it did not */
PyObject *none_or_raise(stk_status status);
PyObject *message_text(const char *message);
PyObject *take_text(stk_status status, char *text); /* as bytes; frees it */
void free_instance(PyObject *self);
/* A list of item(context, 0) to item(context, count - 1). */
PyObject *list_of(Py_ssize_t count, PyObject *(*item)(const void *context, Py_ssize_t index),
                  const void *context);
PyObject *int_at(const void *numbers, Py_ssize_t index); /* an `item` */

/* arrays.c */
bool open_array(PyObject *array, Py_buffer *view);
/* Describes the view without its first `skipped` axes. */
bool describe_array(const Py_buffer *view, int skipped, const char *layout, stk_tensor *tensor);
bool describe_rank(int ndim, const char *layout, stk_tensor *tensor);
bool read_extents(PyObject *tuple, int count, int64_t *extents);
int read_pointer(PyObject *number, void **pointer); /* for "O&" */
PyObject *shape_tuple(const stk_tensor *tensor);

/* operators.c */
PyObject *list_operators(PyObject *module, PyObject *unused);
PyObject *describe_operator(PyObject *module, PyObject *args);
PyObject *load_plugin(PyObject *module, PyObject *args);
PyObject *load_plugin_path(PyObject *module, PyObject *unused);
PyObject *closest_name(PyObject *module, PyObject *args);
bool find_operator(const char *name, const stk_op **op);

/* python_function.c */
extern const stk_op python_function_op;
stk_status fail_with_exception(void); /* makes the one that is set the thread's error */

/* data_set.c */
PyObject *new_capsule(size_t bytes, void **memory); /* cleared, and freed with the capsule */
/* For a Callback, on the engine's threads. */
int take_gil(void *owner);
void drop_gil(void *owner, int gil);
PyObject *array_data_set(PyObject *module, PyObject *args);
PyObject *item_data_set(PyObject *module, PyObject *args);

/* arrow.c */
PyObject *import_arrow_table(PyObject *module, PyObject *args);
/* These move the struct out of a capsule of Arrow's. */
bool take_arrow_schema(PyObject *capsule, struct ArrowSchema *schema);
bool take_arrow_array(PyObject *capsule, struct ArrowArray *array);

/* parquet.c */
PyObject *make_parquet_decoder(PyObject *module, PyObject *owner);
PyObject *read_parquet_file(PyObject *module, PyObject *args);

/* credentials.c */
PyObject *set_credential_source(PyObject *module, PyObject *given);

/* fallback.c */
PyObject *make_fallback(PyObject *module, PyObject *owner);

/* fsspec.c */
bool offer_fsspec(void);

/* runner.c */
extern PyType_Spec runner_spec;

/* graph.c */
typedef struct {
    PyObject_HEAD stk_graph *graph;
} graph_object;

extern PyType_Spec graph_spec;
PyObject *load_graph(PyObject *module, PyObject *json);
PyObject *check_node(PyObject *module, PyObject *args);

/* options.c */
int read_options(PyObject *tuple, stk_options *options); /* for "O&"; it borrows the texts */
PyObject *options_tuple(const stk_options *options);

/* pipeline.c */
extern PyType_Spec pipeline_spec;
stk_pipeline *pipeline_of(PyObject *pipeline);
/* The thread that is waiting in one of its loaders, or 0. The GIL guards it. */
unsigned long *loading_thread_of(PyObject *pipeline);
bool no_other_thread_loads(PyObject *pipeline);
/* Tries without the GIL until it no longer times out, and gives the batches, or None if it made
 * none. */
typedef stk_status attempt(void *context, int timeout_ms, stk_batch **outputs);
PyObject *wait_for_outputs(PyObject *pipeline, attempt *function, void *context);

/* loader.c */
extern PyType_Spec loader_spec;

/* order.c */
PyObject *shard_size(PyObject *module, PyObject *args);
PyObject *source_lengths(PyObject *module, PyObject *args);
PyObject *carry_over(PyObject *module, PyObject *args);

/* stream_passes.c */
extern PyMethodDef stream_pass_functions[];
/* From a tuple of names and functions, or NULL. PyMem_Free() frees `options->stream_passes`. */
bool read_stream_passes(PyObject *tuple, stk_options *options);

/* feed.c */
PyObject *feed_pipeline(stk_pipeline *pipeline, PyObject *feeds);
PyObject *copy_to_gpu(PyObject *module, PyObject *feed);
void return_loans(void); /* releases the arrays that the engine is done with */
void attach_object(stk_status status, PyObject *object); /* as the payload of the thread's error */
PyObject *attached_object(const stk_error *error);       /* borrowed; None if there is none */

/* profile.c */
extern PyTypeObject *profile_type;
extern PyType_Spec profile_spec;
PyObject *start_profile(PyObject *owner, stk_pipeline *pipeline);
PyObject *note_input(stk_pipeline *pipeline, PyObject *nanoseconds);

/* dlpack.c */
PyObject *make_capsule(PyObject *module, PyObject *args);
PyObject *read_capsule(PyObject *module, PyObject *capsule);

/* batch.c */
typedef struct {
    PyObject_HEAD stk_batch *batch;
    PyObject *companion; /* goes after the batch does */
} batch_object;

extern PyType_Spec batch_spec;
PyObject *wrap_batch(stk_batch *batch); /* takes it over, even if this fails */

#endif
