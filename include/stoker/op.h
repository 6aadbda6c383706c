/* Writing an operator: a constant descriptor, and the workspace that its callbacks see.
 *
 * A sample passes a node up to three times: `setup` works out shapes, `input_region` tells the
 * node before it what is needed, and `run` computes. Callbacks for different samples run on many
 * threads at once unless the operator is STK_OP_SERIAL. */
#ifndef STOKER_OP_H
#define STOKER_OP_H

#include <stoker/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Parameters. Each names a field of the operator's argument struct, which the engine fills with
 * the default, the user's constant or the sample's own value, converted and checked. */

typedef struct stk_ints {
    const int64_t *at;
    int64_t count;
} stk_ints;

typedef struct stk_floats {
    const float *at;
    int64_t count;
} stk_floats;

typedef enum stk_param_kind {
    /* The field's C type is on the right. */
    STK_PARAM_BOOL = 1, /* bool */
    STK_PARAM_INT,      /* int64_t */
    STK_PARAM_FLOAT,    /* float */
    STK_PARAM_STRING,   /* const char *, NULL if optional and not given */
    STK_PARAM_CHOICE,   /* int or an enum: the place of the user's word in `choices` */
    STK_PARAM_TYPE,     /* stk_type, STK_NO_TYPE if optional and not given */
    STK_PARAM_INTERP,   /* stk_interp */
    STK_PARAM_COLOR,    /* stk_color */
    STK_PARAM_INTS,     /* stk_ints */
    STK_PARAM_FLOATS,   /* stk_floats */
    STK_PARAM_STRINGS,  /* stk_strings */
    STK_PARAM_TENSOR,   /* const stk_tensor *, dense */
    STK_PARAM_POINTER,  /* void *; a graph that has one cannot be serialised */
    STK_PARAM_GROUP,    /* a struct with a table of its own, for what operators share */
} stk_param_kind;

typedef struct stk_param {
    size_t size; /* of this struct; 0 ends a table */
    stk_param_kind kind;
    const char *name;
    size_t offset;
    const char *old_name; /* also accepted */
    const char *doc;

    bool required;
    bool optional;   /* has no default; stk_given() tells. Lists without a default are empty. */
    bool per_sample; /* may come from another node */
    bool hint;       /* accepted for DALI's sake; has no field and no effect */

    double value;     /* the default of a number, */
    const char *text; /* of a string or a choice, */
    stk_floats list;  /* and of a list of numbers: STK_LIST(0.08f, 1) */

    double min, max;            /* if min < max, every number must lie between them */
    int min_count, max_count;   /* the length of a list that is given; 0 is no limit */
    const char *const *choices; /* STK_WORDS("round", "truncate") */
    const struct stk_param *group;

    bool keeps_results; /* cannot change a result, as a time limit; saved states leave it out */
} stk_param;

/* Entries are as far apart as their size says, so that a table from an older header can be read. */
static inline const stk_param *stk_next_param(const stk_param *param)
{
    return (const stk_param *)((const char *)param + param->size);
}

/* clang-format off */
#define STK_LIST(...) {(const float[]){__VA_ARGS__}, sizeof((float[]){__VA_ARGS__}) / sizeof(float)}
#define STK_WORDS(...) (const char *const[]){__VA_ARGS__, NULL}

#define STK_PARAM(kind_, args, field, ...) \
    {.size = sizeof(stk_param), .kind = STK_PARAM_##kind_, .name = #field, \
     .offset = offsetof(args, field), __VA_ARGS__}
#define STK_GROUP(args, field, table) STK_PARAM(GROUP, args, field, .group = (table))
#define STK_HINT(kind_, name_) \
    {.size = sizeof(stk_param), .kind = STK_PARAM_##kind_, .name = #name_, \
     .doc = "Accepted for DALI's sake; has no effect.", .optional = true, .hint = true}
/* clang-format on */

/* The descriptor. */

typedef struct stk_workspace stk_workspace;

typedef struct stk_region {
    int64_t origin[STK_MAX_RANK];
    int64_t shape[STK_MAX_RANK];
} stk_region;

enum {
    /* Draws random numbers. Such nodes are never merged or folded. */
    STK_OP_RANDOM = 1 << 0,
    /* Its results do not follow from its inputs and arguments: readers, the user's callbacks. */
    STK_OP_IMPURE = 1 << 1,
    /* Runs even if nothing reads its outputs. */
    STK_OP_SIDE_EFFECTS = 1 << 2,
    /* Not re-entrant: samples and iterations come one at a time and in order. */
    STK_OP_SERIAL = 1 << 3,
    /* Reads positional inputs through their strides. Other operators get dense ones. */
    STK_OP_STRIDED = 1 << 4,
    /* `run` gives the outputs their memory, by stk_allocate_output() or stk_view_output(). */
    STK_OP_OWN_MEMORY = 1 << 5,
    /* `run` can make any window of output 0, the same bit for bit as that part of the whole.
     * Only the axes named H and W are ever cut, and never to nothing. */
    STK_OP_WINDOWED = 1 << 6,
    /* Its batches come from stk_pipeline_feed(), which holds them to what `infer` said and obeys
     * arguments named `blocking` and `repeat_last`. */
    STK_OP_FED = 1 << 7,
    /* Reached through syntax, and left out of the reference. */
    STK_OP_HIDDEN = 1 << 8,
    /* Parts or joins the branches of a conditional. A sample skips a node if one of its inputs
     * lacks it, but this one runs unless an argument does: missing inputs are NULL. There is no
     * `setup`, and an output to which `run` gives no memory lacks the sample. */
    STK_OP_BRANCHES = 1 << 9,
    /* Never reads its inputs' elements, so it can stay on the CPU and not wait for the GPU. */
    STK_OP_SHAPES_ONLY = 1 << 10,
    /* Has no callbacks: it stands for its input, on its own device. */
    STK_OP_TRANSFER = 1 << 11,
    /* Reads or decodes stored data. If it fails, a loader may try another sample instead. */
    STK_OP_LOADS = 1 << 12,
    /* May wait for storage. If it does, the engine runs it for coming samples on threads that
     * are not the workers, and once more on a worker if that fails. */
    STK_OP_WAITS = 1 << 13,
    /* Has one more output for each input past `min_inputs`. */
    STK_OP_MORE_OUTPUTS = 1 << 14,
    /* STK_OP_WINDOWED and `input_region` hold for `launch` and `pack` as they do for `run`. After
     * a mixed node, `setup` is then also called before that node packs, and must come out the
     * same both times. */
    STK_OP_GPU_WINDOWS = 1 << 15,
    /* Sees STK_TEXT_LAYOUT on its inputs. To other operators text is bytes with no layout, so what
     * they make of it is not taken for text. */
    STK_OP_SEES_TEXT = 1 << 16,

    /* The rest are the library's own. */

    /* Gives stk_sample_source(). The branches of a split by that are the sources of a mix, and the
     * engine obeys arguments named `n`, `weights` and `epoch_size`. */
    STK_OP_MIXES = 1 << 17,
    /* Knows its outputs only once it is open. Its `infer` is then called again, with the state, and
     * so is that of each node that depends on it. */
    STK_OP_INFERS_LATE = 1 << 18,
    /* With STK_OP_WINDOWED: only the first axis is cut, whatever its name. In audio, it is time. */
    STK_OP_TIME_WINDOWS = 1 << 19,
    /* A reader that can leave a file unread, and a node that then opens it. */
    STK_OP_DEFERS_READS = 1 << 20,
    STK_OP_READS_PARTS = 1 << 21,
};

/* A run of samples gets the first of these once, then perhaps the second, and then the third. */
typedef enum stk_advice {
    STK_WILL_READ, /* soon, and in any order. It must not block. */
    STK_PREFETCH,  /* on a thread that is there to wait for storage; it may come late */
    STK_HAVE_READ, /* or will not after all. It must not block. */
} stk_advice;

typedef struct stk_op {
    size_t size;                  /* of this struct */
    const char *name;             /* as under fn: "decoders.image" */
    const char *const *old_names; /* STK_WORDS(...), or NULL */
    const char *doc;
    int min_inputs, max_inputs;
    int outputs;
    int (*count_outputs)(const void *args); /* instead of `outputs`; sees constant arguments */
    const stk_param *params;
    size_t args_size;
    size_t job_size; /* room for `setup` to pass its findings on; not cleared between samples */
    unsigned traits;

    /* At build: refuses bad combinations of arguments, and describes the outputs as far as they
     * are known. Inputs have no data, and any part of them may be unknown: STK_NO_TYPE, an ndim or
     * an extent of STK_UNKNOWN, STK_UNKNOWN_LAYOUT. Outputs start out wholly unknown. The engine
     * relies on what it is told, so say nothing that may turn out false. */
    stk_status (*infer)(stk_workspace *ws);

    /* At build, after `infer`: makes what all samples share. `close` gets whatever was stored in
     * `*state`, even if `open` then failed. */
    stk_status (*open)(stk_workspace *ws, void **state);
    void (*close)(void *state);
    void (*describe_reader)(const void *state, stk_reader_info *info);

    /* Per sample: gives each output its type, ndim, shape and layout. The engine then allocates
     * them. If there is no `setup`, `run` does both. */
    stk_status (*setup)(stk_workspace *ws);

    /* Per sample: which part of input 0 the part `wanted` of output 0 is made from. `needed`
     * starts as the whole input, and the engine clips it to that. An operator that has this
     * callback gets no data for input 0 in `setup`, and may get only a window of it in `run`. */
    void (*input_region)(stk_workspace *ws, const stk_region *wanted, stk_region *needed);

    stk_status (*run)(stk_workspace *ws);

    /* Instead of `setup` and `run`, for an operator that needs the whole batch: a join. */
    stk_status (*run_batch)(stk_workspace *ws);
    /* For an operator that has both `run` and `run_batch`: whether a node is a join. It sees
     * what `infer` does. */
    bool (*needs_batch)(const stk_workspace *ws);

    /* At build, after `open`: offers a node the work of `producer`, a node of the same operator
     * that only its input `input` reads. To accept, set `*args`, in scratch memory, to the
     * arguments of one node that gives the same bits, with the producer's inputs in that input's
     * place. That node is then opened. Both workspaces show arguments and state, but no inputs. */
    stk_status (*fuse)(stk_workspace *ws, int input, const stk_workspace *producer,
                       const stk_arg **args);

    /* The twins of `run` and `run_batch` on the GPU; see <stoker/gpu.h>. An operator has the twin
     * of each that it has, or else runs on the CPU wherever it is placed, between copies. One that
     * has only the twins is refused on the CPU. */
    stk_status (*launch)(stk_workspace *ws);
    stk_status (*launch_batch)(stk_workspace *ws);
    /* A bit for each input that stays in host memory, as arguments do. The last is for all others.
     * If all of them do, the operator is a mixed one. */
    uint64_t host_inputs;
    int extra_streams; /* beside the node's own; see stk_use_stream() */

    /* Instead of `run` in a mixed node, for an operator with one output that is best made on the
     * GPU from something smaller. After `setup`, on the workers, `pack` fills the memory of
     * stk_allocate_packet(). One transfer takes the batch's packets to the GPU. There `unpack` is
     * like `launch`: input 0 is the packet, output 0 is as `setup` described it, and `job` is a
     * copy of what `pack` left in stk_job(). It has no arguments, state or random key. */
    stk_status (*pack)(stk_workspace *ws);
    stk_status (*unpack)(stk_workspace *ws, const void *job);

    /* Instead of `setup` and `run`, for a reader; see <stoker/reader.h>. */
    stk_status (*read)(stk_workspace *ws, int64_t index);
    /* One past the last index of the block that holds `index`. A block is a run of samples that lie
     * together in storage, such as a shard. Without this, each sample is its own. */
    int64_t (*block_end)(const void *state, int64_t index);

    /* Makes what one thread keeps between samples, such as a decoder's context, before its first.
     * `close_thread` gets whatever was stored, even if that then failed. It may be called on
     * another thread, and comes before `close`. */
    stk_status (*open_thread)(stk_workspace *ws, void **thread_state);
    void (*close_thread)(void *thread_state);

    /* For a serial operator that is no join: around the samples that a thread takes in a row, such
     * as for a lock. No sample is in hand. */
    void (*enter)(stk_workspace *ws);
    void (*leave)(stk_workspace *ws);

    /* For a reader with blocks: says what a loader is going to do with a run of samples in one of
     * them. It is only advice, so it cannot fail. */
    void (*advise)(void *state, stk_advice advice, int64_t begin, int64_t end);
    /* For a reader whose samples are stored in another order than that of their indices: the index
     * of the sample that is stored at this position. `block_end` and `advise` then count those. */
    int64_t (*stored_index)(const void *state, int64_t position);
    /* For a reader that has more than one fingerprint: whether a saved one is of this data. */
    stk_status (*check_fingerprint)(void *state, uint64_t fingerprint, bool *matches);

    /* Whether each output is one element along the first axis of input 0, or a list of those,
     * whatever they hold. The planner can then choose a video's frames before they are decoded. */
    bool (*only_picks)(const void *args, int input_count);

    /* The rest are the library's own. */
    const struct stk_stages *stages;
    /* At build, on the CPU: offers a node the work of another operator, which makes its only input
     * for it alone. To accept, give an operator that takes the constant arguments of both, and
     * gives the same bits. */
    const struct stk_op *(*fuse_with)(const struct stk_op *producer);
    /* For an operator with STK_OP_TIME_WINDOWS: one that takes the same arguments and cheaply gives
     * the same outputs, except for the elements of output 0. The planner asks that one for the
     * shape and the other outputs, so that a window may depend on them. */
    const struct stk_op *outline;
} stk_op;

enum { STK_MAX_EXTRA_STREAMS = 8 };

#define STK_ALL_BUT_FIRST (~UINT64_C(1)) /* as `host_inputs` */

#define STK_UNKNOWN (-1)
#define STK_UNKNOWN_LAYOUT "?"

/* Errors and warnings. The engine adds the node, the sample's file and the user's line. */

STK_API stk_status stk_fail(stk_status status, const char *format, ...) STK_PRINTF(2, 3);
/* Fails with the text, then ": " and what `errno` means. It sets the flags that follow from that.
 */
STK_API stk_status stk_fail_errno(const char *format, ...) STK_PRINTF(1, 2);
/* These two add to the failure that has just been set, and hand `status` back. The error owns the
 * payload, such as an exception of another language: `release` is called once, on any thread, and
 * must neither block nor call the pipeline. */
STK_API stk_status stk_flag_error(stk_status status, unsigned flags);
STK_API stk_status stk_attach_payload(stk_status status, void *payload, void (*release)(void *));
STK_API void stk_warn(stk_workspace *ws, const char *format, ...) STK_PRINTF(2, 3);
/* In a long `open`, on its thread: says how much of `task` is done, from 0 to 1. It fails if the
 * user wants the build to end. */
STK_API stk_status stk_report_progress(stk_workspace *ws, const char *task, double done);

/* Arguments and state. */

STK_API const void *stk_args(const stk_workspace *ws);
/* Whether the user set a field of stk_args(), to a constant or per sample. */
STK_API bool stk_given(const stk_workspace *ws, const void *field);
/* Whether it is set per sample. If so, it holds its default in `infer` and `open`. */
STK_API bool stk_varies(const stk_workspace *ws, const void *field);
/* False only in `infer` and `open`, for a field that is set per sample. */
STK_API bool stk_is_known(const stk_workspace *ws, const void *field);
STK_API void *stk_job(const stk_workspace *ws);
STK_API void *stk_state(const stk_workspace *ws);
STK_API void *stk_thread_state(const stk_workspace *ws); /* of `open_thread` */

/* Inputs and outputs. Inputs are read-only, their elements too. */

STK_API int stk_input_count(const stk_workspace *ws);
STK_API const stk_tensor *stk_input(const stk_workspace *ws, int index);
STK_API int stk_output_count(const stk_workspace *ws);
STK_API stk_tensor *stk_output(const stk_workspace *ws, int index);

/* Gives an output the type, shape and layout of `model`, and returns it for any changes. */
STK_API stk_tensor *stk_output_like(stk_workspace *ws, int index, const stk_tensor *model);
/* Gives an output a type and a shape (unknown extents if NULL), and no layout. */
STK_API stk_tensor *stk_shape_output(stk_workspace *ws, int index, stk_type type, int ndim,
                                     const int64_t *shape);

/* Gives an output dense memory for its shape: its place in the final batch, where it has one. */
STK_API stk_status stk_allocate_output(stk_workspace *ws, int index);
/* Whether that is where it was put, so that no later node is likely to read it. */
STK_API bool stk_output_is_final(const stk_workspace *ws, int index);
/* Makes an output `view`, which lies in the memory of input `input`. The two may differ in all
 * else. With STK_OUTLIVES_SAMPLES for `input`, the memory belongs to the arguments or the state. */
STK_API void stk_view_output(stk_workspace *ws, int index, int input, const stk_tensor *view);
#define STK_OUTLIVES_SAMPLES (-1)
/* Names the sample's file in errors and on all outputs. Otherwise they inherit the inputs'. */
STK_API stk_status stk_set_source(stk_workspace *ws, const char *source, int source_root);
/* Names the file of one output, where they come from several. Call it once all are made. */
STK_API stk_status stk_set_output_source(stk_workspace *ws, int index, const char *source);

/* In `run`, input 0 and output 0 may be windows of what `setup` saw: their shapes are then the
 * windows', and these are the windows' first coordinates. All zeros for a whole tensor. */
STK_API const int64_t *stk_input_origin(const stk_workspace *ws);
STK_API const int64_t *stk_output_origin(const stk_workspace *ws);

/* Memory that lasts until `run` returns, aligned to 64 bytes and not cleared. If there is none,
 * gives NULL and sets the message: return STK_ERROR_MEMORY. */
STK_API void *stk_scratch(stk_workspace *ws, size_t bytes);

/* The sample's identity. */

/* Its running number, or its epoch and place. */
STK_API uint64_t stk_ticket(const stk_workspace *ws);
STK_API int64_t stk_iteration(const stk_workspace *ws); /* its batch's running number */
/* The sample of the data set that a loader wants of a reader, or -1 if the reader is to choose. */
STK_API int64_t stk_assigned_index(const stk_workspace *ws);
/* Which source of the pipeline's mix the sample is from; 0 if there is none. */
STK_API stk_status stk_sample_source(stk_workspace *ws, int *source);
/* The key of the bucket that a loader has made the batch from. False if it has no buckets. */
STK_API bool stk_sample_bucket(const stk_workspace *ws, int64_t *key);
STK_API int stk_max_batch_size(const stk_workspace *ws);
/* The pipeline's options in force; <stoker/stoker.h> has their fields. */
STK_API const struct stk_options *stk_workspace_options(const stk_workspace *ws);
STK_API uint64_t stk_key(const stk_workspace *ws); /* the node's random key */

/* A stream of random numbers that depends on nothing but a key and a ticket. */
typedef struct stk_random {
    uint64_t key, ticket, block;
    uint32_t words[4];
    int left;
} stk_random;

STK_API stk_random stk_sample_random(const stk_workspace *ws);
STK_API uint32_t stk_random_bits(stk_random *random);
STK_API double stk_random_uniform(stk_random *random); /* in [0, 1) */
STK_API uint64_t stk_random_below(stk_random *random, uint64_t bound);
STK_API double stk_random_normal(stk_random *random);

/* Tells a replay what was drawn, where the output does not show it. */
STK_API void stk_note_draws(stk_workspace *ws, const int64_t *draws, int count);

/* In `run_batch`. Selecting a sample points the inputs, outputs, arguments and identity above at
 * it. Data pointers and scratch stay valid throughout the call; stk_tensor pointers do not. */

STK_API int stk_sample_count(const stk_workspace *ws);
STK_API stk_status stk_select_sample(stk_workspace *ws, int sample);
/* An input of any sample, whichever is selected. */
STK_API const stk_tensor *stk_sample_input(const stk_workspace *ws, int index, int sample);

#ifdef __cplusplus
}
#endif
#endif
