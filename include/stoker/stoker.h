/* Running pipelines: describe a graph, build a pipeline from it, and fetch batches.
 *
 * A function that fails changes nothing unless it says so, and stk_last_error() tells why. What is
 * passed in is copied unless it says so. Destructors accept NULL. */
#ifndef STOKER_STOKER_H
#define STOKER_STOKER_H

#include <stoker/types.h>

#ifdef __cplusplus
extern "C" {
#endif

STK_API const char *stk_version(void);

/* The image formats that this build decodes, such as "JPEG". NULL past the last. */
STK_API const char *stk_image_format_at(int index);
/* The same for audio, as far as its libraries can be loaded, which this tries. */
STK_API const char *stk_audio_format_at(int index);

/* What this build finds on this machine. */
typedef struct stk_system_info {
    size_t size;
    const char *simd; /* the vector unit in use: "AVX2", "NEON" or "none" */
    int cores;        /* that this process may run on */
    const char *nvcc; /* the version that compiled the GPU kernels; NULL if none did */
    int gpus;
    int driver_version; /* of CUDA, as 12040 is 12.4; 0 without a driver */
    bool simulated;
    const char *why_no_gpu; /* NULL if there is one; valid until the thread's next call */
    int threads;            /* that a pipeline has by default */
    const char *cache; /* its disk cache's folder, or NULL; valid until the thread's next call */
    int64_t cache_bytes;
} stk_system_info;

/* Starts the GPU's driver, which a child made by fork() can then not use. */
STK_API stk_status stk_describe_system(stk_system_info *info);

/* Operators. <stoker/op.h> opens their descriptors. */

struct stk_op;
struct stk_param;

STK_API const struct stk_op *stk_operator_at(int index); /* NULL past the last */
STK_API stk_status stk_find_operator(const char *name, const struct stk_op **op);
STK_API const struct stk_param *stk_common_params(void); /* those that every operator takes */

/* For "did you mean". Gives `name` if it is like `typed`, and more so than `best`; otherwise
 * `best`. Call it for each known name, starting with a `best` of NULL. */
STK_API const char *stk_closer_name(const char *typed, const char *best, const char *name);

/* Plug-ins. <stoker/plugin.h> writes them. */

/* Registers all that a plug-in has, or nothing. It stays loaded for good, and loading it again does
 * nothing. A relative path starts at the working directory. Any thread may call this. */
STK_API stk_status stk_load_plugin(const char *path);

/* Loads <vendor>/ops and <vendor>/passes in each folder of STOKER_PLUGIN_PATH, once per process,
 * and tells how that went. Whatever needs plug-ins calls it, and fails as it does. */
STK_API stk_status stk_load_plugin_path(void);

/* Graphs. One thread at a time may use a graph. */

typedef struct stk_graph stk_graph;

typedef struct stk_node_spec {
    size_t size;
    const char *op;                  /* a built-in or loaded operator's name, */
    const struct stk_op *descriptor; /* or one of your own, which outlives all that uses it */
    const stk_port *inputs;
    int input_count;
    const stk_arg *args; /* STK_ARGS(...), or NULL */
    const char *origin;  /* the line of the user's code to name in errors, or NULL */
    bool clone;          /* makes the same random draws as the node added just before it */
} stk_node_spec;

STK_API stk_status stk_graph_create(stk_graph **graph);
STK_API void stk_graph_destroy(stk_graph *graph);

/* Checks the arguments and adds a node. `first` gets its output 0, unless it is NULL. */
STK_API stk_status stk_graph_add(stk_graph *graph, const stk_node_spec *spec, stk_port *first);
/* Checks a node as far as that needs no graph, and counts its outputs. Ports are not read. */
STK_API stk_status stk_check_node(const stk_node_spec *spec, int *output_count);

/* Makes `port` the pipeline's next output. */
STK_API stk_status stk_graph_add_output(stk_graph *graph, stk_port port);
STK_API int stk_graph_node_count(const stk_graph *graph);
STK_API int stk_graph_output_count(const stk_graph *graph);
/* Fails any iteration whose output differs. STK_NO_TYPE, -1 and NULL allow anything. */
STK_API stk_status stk_graph_expect_output(stk_graph *graph, int index, stk_type type, int ndim,
                                           const char *layout);
/* Copies `name`, which is UTF-8 and no other output's. It is saved with the graph. */
STK_API stk_status stk_graph_name_output(stk_graph *graph, int index, const char *name);
STK_API const char *stk_graph_output_name(const stk_graph *graph, int index); /* or NULL */

/* Batches. A batch lies in one block of memory, sample after sample. It belongs to its holder, who
 * may write to its elements, and may outlive its pipeline. */

typedef struct stk_batch stk_batch;

STK_API int stk_batch_size(const stk_batch *batch);
/* An empty batch answers for index 0 too, with its type, rank and layout. */
STK_API const stk_tensor *stk_batch_sample(const stk_batch *batch, int index);
STK_API bool stk_batch_is_uniform(const stk_batch *batch); /* all samples have one shape */
STK_API void *stk_batch_data(const stk_batch *batch);
STK_API size_t stk_batch_bytes(const stk_batch *batch);
STK_API stk_batch *stk_batch_retain(stk_batch *batch); /* It then takes one more release. */
STK_API void stk_batch_release(stk_batch *batch);

/* A batch on a GPU is complete when it is fetched, and its pointers are device addresses. A stream
 * is a CUstream or a cudaStream_t. */

STK_API int stk_batch_device(const stk_batch *batch); /* -1 for the CPU */
STK_API bool stk_batch_is_simulated(const stk_batch *batch);
/* Says that work on `stream` uses the batch: its memory is not reused until all that is on the
 * stream when it is released has run. The stream must last until then; if it is capturing a CUDA
 * graph at that time, as long as the pipeline. */
STK_API stk_status stk_batch_note_stream(stk_batch *batch, void *stream);
/* Says that any stream may use the batch: its memory is reused only after all that is on the GPU
 * when it is released. That wait is made in a later call of this, or once the pipeline is gone. It
 * would ruin the capture of a graph, so it is put off while one of these is capturing: a noted
 * stream, one of `watched`, which must never be destroyed, or `stream`, which need not outlast the
 * call. */
STK_API stk_status stk_batch_note_export(stk_batch *batch, void *stream, void *const *watched,
                                         int count);
/* Makes a batch on the same GPU, aligned to 256 bytes, whose one sample is those bytes. */
STK_API stk_status stk_batch_copy_range(stk_batch *batch, size_t offset, size_t bytes,
                                        stk_batch **copy);
STK_API stk_status stk_batch_copy_to_host(stk_batch *batch, size_t offset, size_t bytes, void *to);
/* Unless it is to wait for the copy, it notes the stream. */
STK_API stk_status stk_batch_copy_on_device(stk_batch *batch, size_t offset, size_t bytes, void *to,
                                            void *stream, bool wait);

/* Pipelines. Any threads may use one at once, but for destroying it. In a child made by fork(),
 * the parent's pipeline refuses to run, and stopping or destroying it does nothing. */

typedef struct stk_pipeline stk_pipeline;

#define STK_FOREVER (-1) /* as a timeout */

/* How many scheduling units run at a time. The samples of one unit always run in parallel. */
typedef enum stk_concurrency {
    STK_CONCURRENCY_FULL,    /* any that are independent */
    STK_CONCURRENCY_BACKEND, /* one per back end */
    STK_CONCURRENCY_NONE,    /* one */
} stk_concurrency;

/* Which units may be more than one iteration ahead of their consumers, up to the queue depth. */
typedef enum stk_queue_policy {
    STK_QUEUE_FULLY_BUFFERED, /* all */
    STK_QUEUE_BACKEND_CHANGE, /* those that feed another back end, or the caller */
    STK_QUEUE_OUTPUT_ONLY,    /* those that feed the caller */
} stk_queue_policy;

/* How the nodes that use the GPU share streams. */
typedef enum stk_stream_policy {
    STK_STREAMS_PER_BACKEND,  /* one for mixed nodes and one for GPU nodes */
    STK_STREAMS_SINGLE,       /* one */
    STK_STREAMS_PER_OPERATOR, /* independent nodes on streams of their own, up to `max_streams` */
} stk_stream_policy;

enum { STK_MAX_STREAMS = 32, STK_CURRENT_DEVICE = -1 };

struct stk_stream_pass;

/* Zero is the default of every field but `size` and `batch_size`. */
typedef struct stk_options {
    size_t size;
    int batch_size;      /* the greatest, where inputs are fed */
    int num_threads;     /* by default, this process's share of the cores */
    int64_t seed;        /* if negative, another one each time */
    int cpu_queue_depth; /* by default 2 */
    int gpu_queue_depth; /* by default 2 */
    stk_concurrency concurrency;
    stk_queue_policy queue_policy;
    bool set_affinity; /* ties each worker to a core of that share */
    int device_id;     /* or STK_CURRENT_DEVICE; read only if some node uses a GPU */
    stk_stream_policy stream_policy;
    int max_streams; /* by default 8 */
    /* Called on any thread, maybe on several at once. It must not call the pipeline. */
    void (*warn)(void *context, const char *message);
    void *warn_context;
    /* For <stoker/pass.h>. They are read only at build, and are not saved with a graph. */
    const struct stk_stream_pass *const *stream_passes; /* run after the registered ones */
    int stream_pass_count;
    const char *profile; /* a saved profile's JSON, which gives the passes each node's cost */
    /* Bytes, on all devices together, for the pools and queues: fewer iterations are then under
     * way. One that cannot fit alone fails with STK_ERROR_LIMIT. By default, no limit. */
    int64_t max_memory;
    /* Hears how far a long task of the build has come, from 0 to 1: several times a second, on the
     * thread that builds. If it gives false, the build fails with STK_ERROR_CALLBACK. */
    bool (*progress)(void *context, const char *task, double done);
    void *progress_context;
    /* For how long a failing read of storage is retried; if negative, it is not. By default
     * STOKER_RETRY_SECONDS, or else 60. */
    double retry_seconds;
    /* The most that is read ahead of the workers when storage is slow. By default
     * STOKER_READ_AHEAD_BYTES, or else 256 MiB. */
    int64_t read_ahead_bytes;
    /* How long the pipeline may make no progress before it warns. By default STOKER_STALL_SECONDS,
     * or else 60. */
    int64_t stall_seconds;
    /* Limits on the data; see docs/environment.md. By default STOKER_MAX_PIXELS and so on. */
    int64_t max_pixels, max_sample_bytes, max_jpeg_scans;
    /* See docs/jpeg_index.md. Those that are left at zero stay so among the options in force:
     * STOKER_JPEG_INDEX and so on are read when the index is opened. */
    const char *jpeg_index; /* "on", "off" or a folder */
    const char *jpeg_index_group;
    int64_t jpeg_index_bytes;
    /* Called on any thread when that GPU is out of memory, for as long as a batch is alive. If it
     * has given some back, such as a framework's cache, it says so and the engine tries again. */
    bool (*free_gpu_memory)(int device_id);
    /* The disk cache's folder and its budget; see docs/remote_data.md. By default STOKER_CACHE and
     * STOKER_CACHE_BYTES. With a negative budget there is no cache. */
    const char *cache;
    int64_t cache_bytes;
    /* A shard that is cut short or damaged gives a warning, and its samples up to that point. */
    bool keep_damaged_shards;
    /* Limits on the frames in a video, and in one sample that is decoded from it. */
    int64_t max_video_frames, max_clip_frames;
    /* Limits on the samples in all channels of an audio file, and on their rate in Hz. */
    int64_t max_audio_samples, max_sample_rate;
} stk_options;

/* Within a `warn` callback, the parts of its message. NULL at other times. */
STK_API const stk_error *stk_warning_info(void);

/* A graph and its options as JSON. Callbacks, and nodes given a descriptor, cannot be saved. */
STK_API stk_status stk_graph_save(const stk_graph *graph, const stk_options *options, char **json);
/* Sets all of `options` but its size, which the caller sets. Its texts belong to the graph. */
STK_API stk_status stk_graph_load(const void *json, size_t bytes, stk_graph **graph,
                                  stk_options *options);
/* For text that the library made. */
STK_API void stk_text_free(char *text);

/* Plans the graph and opens its readers. Threads start with the first iteration. */
STK_API stk_status stk_pipeline_create(const stk_graph *graph, const stk_options *options,
                                       stk_pipeline **pipeline);
/* The same, but it needs no GPU and is stopped from the start: it can only be looked at. */
STK_API stk_status stk_pipeline_plan(const stk_graph *graph, const stk_options *options,
                                     stk_pipeline **pipeline);
/* Drops what has not begun, and waits for the samples that are being worked on. Later calls fail,
 * but for this one, which may be tried again if it timed out. */
STK_API stk_status stk_pipeline_stop(stk_pipeline *pipeline, int timeout_ms);
/* Stops it first, however long that takes: never call this from one of its own callbacks. */
STK_API void stk_pipeline_destroy(stk_pipeline *pipeline);

/* The options in force, after defaults and environment variables. */
STK_API const stk_options *stk_pipeline_options(const stk_pipeline *pipeline);
STK_API int stk_pipeline_output_count(const stk_pipeline *pipeline);
/* How many iterations fill the queue: the CPU's depth, or the GPU's if that is used and greater. */
STK_API int stk_pipeline_depth(const stk_pipeline *pipeline);

/* A batch for an external source. */
typedef struct stk_feed {
    const char *name;
    const stk_tensor *samples;
    int count;
    /* If set, the elements are borrowed instead of copied. It is called once, on any thread, when
     * they are no longer read, even if feeding failed. It must not call the pipeline. */
    void (*release)(void *context);
    void *context;
    /* For a source whose device is the GPU, the elements may be there, and dense unless they are
     * borrowed. They are read after the work that is now on `stream`; a copy is made on it. */
    bool on_gpu;
    bool wait;     /* for that copy, so that any stream may then change the elements */
    int device_id; /* where they are; negative if that is not known */
    void *stream;
} stk_feed;

/* Copies the samples, which may have any strides, into a new batch on the GPU `device_id`, or on
 * the current one, and waits for that. It needs no pipeline, and ignores `name`, `release` and
 * `wait`. With STOKER_DEVICE=cpu the batch is on the CPU. The caller releases it. */
STK_API stk_status stk_copy_to_gpu(const stk_feed *feed, stk_batch **copy);

/* Queues all of the batches or none, so that sources stay in step. */
STK_API stk_status stk_pipeline_feed(stk_pipeline *pipeline, const stk_feed *feeds, int count);

/* Asks for one more iteration, and returns at once. */
STK_API stk_status stk_pipeline_schedule(stk_pipeline *pipeline);

/* How many were asked for and not yet fetched. */
STK_API stk_status stk_pipeline_pending(stk_pipeline *pipeline, int64_t *count);

/* Waits for the oldest iteration that was asked for, and hands over a batch for each output. If
 * the iteration failed, it is gone and the pipeline goes on with the next. */
STK_API stk_status stk_pipeline_fetch(stk_pipeline *pipeline, int timeout_ms, stk_batch **outputs);

/* The same, but the iteration stays in the queue, even if it failed. So a caller that can be
 * interrupted may do all its work on a batch first, and fetch it last. */
STK_API stk_status stk_pipeline_peek(stk_pipeline *pipeline, int timeout_ms, stk_batch **outputs);

/* The file whose sample made this thread's last stk_pipeline_fetch() fail, or "". */
STK_API const char *stk_last_failed_source(void);

/* Waits for the oldest iteration likewise, but leaves it to be fetched, even if it failed. Draws
 * the first `count` samples of an output as a contact sheet, with normalising undone; if `output`
 * is negative, of the first that holds images, or else spectrograms or audio. `caption` says what
 * was done to show them. stk_text_free() frees both. */
STK_API stk_status stk_pipeline_preview(stk_pipeline *pipeline, int timeout_ms, int output,
                                        int count, char **png, size_t *bytes, char **caption);

/* Schedules as many iterations as fill the queue, and fetches one. */
STK_API stk_status stk_pipeline_run(stk_pipeline *pipeline, stk_batch **outputs);

/* Waits until all that was asked for is done, or held back by a queue or an input. */
STK_API stk_status stk_pipeline_settle(stk_pipeline *pipeline, int timeout_ms);

/* JSON from which the same pipeline goes on after the last iteration that was fetched. What feeds
 * it is the caller's to save: restoring ignores a key "front", which is there for that. */
STK_API stk_status stk_pipeline_checkpoint(stk_pipeline *pipeline, char **json);
/* Before the first iteration. It takes the saved seed too. */
STK_API stk_status stk_pipeline_restore(stk_pipeline *pipeline, const void *json, size_t bytes);

/* A node that is left in the plan, and the work that it has done, prefetching included. */
typedef struct stk_node_info {
    size_t size;
    const char *name; /* lasts as long as the pipeline */
    const struct stk_op *op;
    int id;   /* in the graph; -1 for a transfer that the plan added */
    int unit; /* -1 for what is fed or constant */
    int64_t samples;
    int64_t bytes;  /* of its outputs */
    double seconds; /* summed over threads; estimated from some of the samples if they are quick */

    int number; /* in the plan */
    stk_backend backend;
    bool falls_back;  /* was placed on the GPU, and has no kernel for it */
    int stream;       /* -1 if it has none */
    bool sends;       /* records an event that another stream waits for */
    const int *waits; /* the numbers of the nodes whose events its stream waits for first */
    int wait_count;
    int extra_streams; /* which it forks from its own, and joins back */
    int leader;        /* the number of the node that makes only the window that it reads, or -1 */
} stk_node_info;

STK_API int stk_pipeline_node_count(const stk_pipeline *pipeline);
STK_API stk_status stk_pipeline_node(stk_pipeline *pipeline, int index, stk_node_info *info);
STK_API stk_status stk_pipeline_reader(const stk_pipeline *pipeline, const char *name,
                                       stk_reader_info *info);

/* Where the block that holds sample `index` ends; see <stoker/reader.h>. */
STK_API stk_status stk_pipeline_block_end(const stk_pipeline *pipeline, const char *reader,
                                          int64_t index, int64_t *end);

enum {
    STK_DOT_TENSORS = 1 << 0, /* what is known at build of the samples on each edge */
    STK_DOT_IDS = 1 << 1,
    STK_DOT_COLORS = 1 << 2,  /* by the kind of unit */
    STK_DOT_STREAMS = 1 << 3, /* colours by stream instead, every name, and Send and Recv */
};

/* Draws the plan, in Graphviz's language. */
STK_API stk_status stk_pipeline_dot(const stk_pipeline *pipeline, unsigned flags, char **dot);

/* A recording of where a pipeline's time goes. There may be several at once. */
typedef struct stk_profile stk_profile;

typedef enum stk_profile_form {
    STK_PROFILE_REPORT, /* time per node and a verdict, for people */
    STK_PROFILE_JSON,   /* the same, for programs */
    STK_PROFILE_TRACE,  /* the timeline, in Chrome's JSON format */
} stk_profile_form;

/* The profile is to be destroyed before its pipeline, and read only once it is stopped. */
STK_API stk_status stk_profile_start(stk_pipeline *pipeline, stk_profile **profile);
STK_API void stk_profile_stop(stk_profile *profile);
STK_API stk_status stk_profile_text(const stk_profile *profile, stk_profile_form form, char **text);
STK_API void stk_profile_destroy(stk_profile *profile);

/* Tells profiles that the caller has just spent this long on getting data to feed, so that it
 * counts as reading. */
STK_API void stk_pipeline_note_input(stk_pipeline *pipeline, int64_t nanoseconds);

/* What the simulator of STOKER_DEVICE=sim has seen in this process, once its work is done. */
typedef struct stk_simulator_info {
    size_t size;
    int64_t hazards;             /* unordered or invalid uses of memory */
    int64_t launches, transfers; /* the latter between host and device */
    int64_t objects;             /* contexts, streams, events, modules and buffers that are alive */
    int64_t device_bytes;
    int64_t ptx_launches; /* those of the launches that ran nvcc's PTX */
    int64_t pinned_calls; /* to allocate or free pinned memory */
} stk_simulator_info;

STK_API stk_status stk_describe_simulator(stk_simulator_info *info);
/* A function of the simulated driver by its name in cuda.h, or NULL. With these, a test can play
 * another library on the same GPU. */
typedef void stk_any_function(void);
STK_API stk_any_function *stk_simulator_function(const char *name);

#ifdef __cplusplus
}
#endif
#endif
