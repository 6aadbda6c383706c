/* What the other public headers share: status codes, element types and tensors.
 *
 * In all of them, a struct that starts with `size` may grow at its end in a later version: set that
 * to sizeof, and leave the other fields at zero unless you need them. No other struct ever changes.
 * Enumerations may gain values. Macros whose names end in an underscore are not for you to use. */
#ifndef STOKER_TYPES_H
#define STOKER_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define STK_API __attribute__((visibility("default")))
#define STK_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

typedef enum stk_status {
    STK_OK = 0,
    STK_ERROR_ARGUMENT, /* a value, or a combination of values, that makes no sense */
    STK_ERROR_NAME,     /* no operator, argument or node has that name */
    STK_ERROR_DATA,     /* a sample that is damaged, or has the wrong type or shape */
    STK_ERROR_INDEX,    /* an index out of range, or an input that was not fed */
    STK_ERROR_IO,
    STK_ERROR_MEMORY,
    STK_ERROR_LIMIT,    /* past an adjustable limit, which the message names */
    STK_ERROR_STATE,    /* the call is not valid at this point */
    STK_ERROR_CALLBACK, /* the user's own code failed */
    STK_TIMED_OUT,
    STK_ERROR_DEVICE, /* the GPU or its driver */
} stk_status;

enum {
    STK_RETRYABLE = 1 << 0,  /* The same call may work later: storage is away, or busy. */
    STK_BAD_SAMPLE = 1 << 1, /* It could not be read or decoded, and another sample might be. */
    STK_NOT_FOUND = 1 << 2,  /* There is nothing of that name. */
    STK_TRUNCATED = 1 << 3,  /* The data ends too early. */
    /* A service has failed for as long as it was retried. That is never a sample's fault. */
    STK_UNAVAILABLE = 1 << 4,
    STK_CHANGED = 1 << 5,   /* The data is no longer what the pipeline began with. Nor is that. */
    STK_BAD_SHARD = 1 << 6, /* The file holds many samples, and others are lost with this one. */
};

/* An error or a warning, in parts. The library makes these, and later versions may add fields. A
 * text that does not apply is NULL, and a number is -1. */
typedef struct stk_error {
    stk_status status;   /* STK_OK for a warning */
    unsigned flags;      /* of those above */
    int system_code;     /* the `errno` behind it, or 0 */
    const char *cause;   /* what went wrong */
    const char *context; /* what the library was doing, where that goes before the node */

    const char *op, *node;
    const char *origin; /* the line of the user's code that defined the node */

    int sample;         /* its position in the batch */
    int64_t index;      /* in the data set, if a loader chose it */
    const char *source; /* its file */

    void *payload; /* of stk_attach_payload(); `release_payload` tells whose it is */
    void (*release_payload)(void *payload);
} stk_error;

/* Why this thread's last failed call failed, in parts and as a message that is made of them. Both
 * are valid until the thread's next call. */
STK_API const stk_error *stk_last_error_info(void);
STK_API const char *stk_last_error(void);

/* Forgets it. Call this after an error that has a payload, which the thread otherwise holds until
 * its next failure. */
STK_API void stk_clear_error(void);

/* Evaluates a call, and returns its status from the enclosing function if it failed. */
#define STK_TRY(call)                                                                              \
    do {                                                                                           \
        const stk_status stk_try_status = (call);                                                  \
        if (stk_try_status != STK_OK)                                                              \
            return stk_try_status;                                                                 \
    } while (0)

/* The numbers in the next three enumerations are DALI's. */
typedef enum stk_type {
    STK_NO_TYPE = -1,
    STK_UINT8,
    STK_UINT16,
    STK_UINT32,
    STK_UINT64,
    STK_INT8,
    STK_INT16,
    STK_INT32,
    STK_INT64,
    STK_FLOAT16,
    STK_FLOAT32,
    STK_FLOAT64,
    STK_BOOL,
} stk_type;

typedef enum stk_color { STK_RGB, STK_BGR, STK_GRAY, STK_YCBCR, STK_ANY_COLOR } stk_color;

typedef enum stk_interp {
    STK_NEAREST,
    STK_LINEAR,
    STK_CUBIC,
    STK_LANCZOS3,
    STK_TRIANGULAR,
    STK_GAUSSIAN,
} stk_interp;

typedef enum stk_backend { STK_CPU, STK_MIXED, STK_GPU } stk_backend;

STK_API size_t stk_type_size(stk_type type);      /* 0 if it is no type */
STK_API const char *stk_type_name(stk_type type); /* as NumPy spells it */

enum { STK_MAX_RANK = 8 };

/* One sample. It describes memory and does not own it. */
typedef struct stk_tensor {
    void *data;
    stk_type type;
    int ndim;
    int64_t shape[STK_MAX_RANK];
    int64_t strides[STK_MAX_RANK]; /* in bytes; a view's may be negative or zero */
    char layout[STK_MAX_RANK + 1]; /* a letter per axis, such as "HWC", or empty */
    int source_root;    /* how much of `source` is the folder that the reader was given */
    const char *source; /* the file that the sample came from, or NULL */
} stk_tensor;

/* Text is a vector of uint8 with this layout, and holds UTF-8. A list of texts has a row for each,
 * padded with zeros. */
#define STK_TEXT_LAYOUT "$"
#define STK_TEXTS_LAYOUT "N$"

STK_API int64_t stk_tensor_volume(const stk_tensor *tensor); /* elements */
STK_API size_t stk_tensor_bytes(const stk_tensor *tensor);   /* when dense */
STK_API bool stk_tensor_is_dense(const stk_tensor *tensor);  /* row-major, with no gaps */
STK_API void stk_tensor_set_dense_strides(stk_tensor *tensor);
STK_API void stk_tensor_set_layout(stk_tensor *tensor, const char *layout);
STK_API int stk_tensor_axis(const stk_tensor *tensor, char letter); /* -1 if it has none */

/* Copies between tensors of one type and shape, whatever their strides. */
STK_API void stk_tensor_copy(const stk_tensor *to, const stk_tensor *from);

typedef struct stk_strings {
    const char *const *at;
    int64_t count;
} stk_strings;

/* One output of one node of a graph. */
typedef struct stk_port {
    int node, output;
} stk_port;

typedef enum stk_arg_kind {
    STK_ARG_END,
    STK_ARG_NUMBERS, /* of any type and shape; also types, filters and colour spaces */
    STK_ARG_STRINGS,
    STK_ARG_POINTER,
    STK_ARG_PORT, /* each sample brings its own value */
} stk_arg_kind;

/* A named argument of a node. One value and a list of one are the same. */
typedef struct stk_arg {
    const char *name;
    stk_arg_kind kind;
    union {
        stk_tensor numbers; /* dense; the strides are not read */
        stk_strings strings;
        void *pointer;
        stk_port port;
    };
} stk_arg;

/* clang-format off */
#define STK_NUMBERS(name_, ...) \
    {.name = (name_), .kind = STK_ARG_NUMBERS, \
     .numbers = {.data = (double[]){__VA_ARGS__}, .type = STK_FLOAT64, .ndim = 1, \
                 .shape = {sizeof((double[]){__VA_ARGS__}) / sizeof(double)}}}
#define STK_TEXT(name_, text) \
    {.name = (name_), .kind = STK_ARG_STRINGS, .strings = {(const char *const[]){text}, 1}}
#define STK_FROM(name_, port_) {.name = (name_), .kind = STK_ARG_PORT, .port = (port_)}
#define STK_ARGS(...) (const stk_arg[]){__VA_ARGS__, {0}}
/* clang-format on */

/* How a reader divides its data set. */
typedef struct stk_reader_info {
    size_t size;
    int64_t epoch_size;
    int64_t epoch_size_padded;
    int64_t num_shards;
    int64_t shard_id;
    bool pad_last_batch;
    bool stick_to_shard;
    bool shuffles;
    uint64_t fingerprint; /* of the samples' names and labels, but not of where they are kept */

    /* Of a reader with blocks, for the block order. Zero is unknown, or the whole block. */
    int64_t sample_bytes;  /* the mean, in storage */
    int64_t run_length;    /* how many neighbouring samples are worth one request */
    int64_t seek_interval; /* reading can start at each multiple of this in a block */
    bool needs_blocks;     /* reading at random would fetch or unpack the data again and again */
    int64_t max_width;     /* the most blocks that it can read side by side; 0 is no limit */
    bool only_blocks;      /* so much so, that any shuffle of it is to go by blocks */
} stk_reader_info;

#ifdef __cplusplus
}
#endif
#endif
