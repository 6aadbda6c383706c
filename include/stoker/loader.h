/* Exact epochs: a loader tells a pipeline's readers which samples to read, all of them in step.
 *
 * An epoch is a list of sample indices, and a sample's *place* is its position in that list. A step
 * takes the next world_size * batch_size places, and the ranks take consecutive runs of them. A
 * sample's random draws depend on its epoch and place alone, so they survive a change of world or
 * batch size.
 *
 * Where the pipeline is a mix of sources, the indices in the options count through all of them in a
 * row. See docs/mixing.md.
 *
 * One thread at a time may use a loader and its pipeline. Whoever else runs the pipeline in between
 * only costs the loader what it had prefetched. */
#ifndef STOKER_LOADER_H
#define STOKER_LOADER_H

#include <stoker/stoker.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct stk_loader stk_loader;

typedef enum stk_shuffling {
    STK_SHUFFLE_AS_READER,
    STK_SHUFFLE,
    STK_IN_ORDER,
    /* Each rank takes whole runs of neighbouring samples, and mixes many of those at a time. A
     * sample's draws depend on its epoch and index. See docs/remote_data.md. */
    STK_SHUFFLE_BLOCKS,
} stk_shuffling;

/* What becomes of a last step that has too few places. */
typedef enum stk_last_batch {
    STK_LAST_BATCH_KEEP, /* short batches; a rank with nothing gets one repeat */
    STK_LAST_BATCH_PAD,  /* full batches, with repeats */
    STK_LAST_BATCH_DROP,
} stk_last_batch;

/* Zero is the default of every field but `size`. */
typedef struct stk_loader_options {
    size_t size;
    stk_shuffling shuffle;
    int64_t seed; /* of the order, and of the draws if the pipeline has none */
    int rank, world_size;
    stk_last_batch last_batch;
    /* How many distinct samples that fail to load are replaced by others. If negative, 1% of the
     * data set and at least 10, besides those of up to ten damaged shards. */
    int64_t max_errors;
    /* Instead of an order of the loader's own: gives this rank's next indices of the epoch, fewer
     * than `most` only at its end. It is called within stk_loader_next(). */
    stk_status (*sampler)(void *context, int64_t *indices, int most, int *count);
    void *sampler_context;
    /* Or this, for steps of any size up to `most`: gives this rank's step that begins after `place`
     * indices of the epoch, or none at its end. */
    stk_status (*batch_sampler)(void *context, int64_t epoch, int64_t place, int64_t *indices,
                                int most, int *count);
    /* Says that the user did not choose `seed`. If they gave one to the pipeline or to a reader,
     * they are then warned that it does not set the order. */
    bool seed_is_default;
    /* The indices of the samples that take part, in their order before shuffling. NULL is all. */
    const int64_t *select;
    int64_t select_length;
    /* A bucket for each index, selected or not. A batch then has samples of one bucket only. */
    const int32_t *buckets;
    int64_t buckets_length;
    int bucket_count;
    const int64_t *bucket_keys; /* what the graph sees of each; by default its number */
    const int32_t *batch_sizes; /* of each; by default the pipeline's, which is the limit */
} stk_loader_options;

/* The samples in a source of the pipeline's mix, or in source 0 without one. 0 past the last. */
STK_API int64_t stk_pipeline_source_length(const stk_pipeline *pipeline, int source);

/* The pipeline must outlive the loader. */
STK_API stk_status stk_loader_create(stk_pipeline *pipeline, const stk_loader_options *options,
                                     stk_loader **loader);
STK_API void stk_loader_destroy(stk_loader *loader);

STK_API int64_t stk_loader_epoch(const stk_loader *loader); /* of the next step */
/* The next step is then the first of this epoch, unless a restored state is of that very epoch. */
STK_API stk_status stk_loader_set_epoch(stk_loader *loader, int64_t epoch);
/* Goes on as from a saved state that has this seed and position, and this world size. */
STK_API stk_status stk_loader_seek(stk_loader *loader, int64_t seed, int64_t epoch, int64_t place);
/* Of the epoch, or of its rest if it was resumed. `sampler_length` is read only with a sampler; for
 * a batch sampler, it counts batches. */
STK_API int64_t stk_loader_steps(const stk_loader *loader, int64_t sampler_length);
/* The same, with the steps that were taken before the epoch was resumed. */
STK_API int64_t stk_loader_epoch_steps(const stk_loader *loader, int64_t sampler_length);

/* Begins a whole epoch, giving up one that is part done; but after stk_loader_restore(), the rest
 * of the saved one. A sampler must start over at this point. */
STK_API void stk_loader_begin(stk_loader *loader);

/* Its arrays last until the loader's next call. */
typedef struct stk_step {
    size_t size;
    int count; /* 0 once the epoch is over, and then there are no outputs */
    int64_t epoch;
    const int64_t *indices; /* each in its source */
    const bool *valid;      /* false for repeats and substitutes */
    const int32_t *sources; /* all 0 without a mix */
    int64_t bucket;         /* its number, or -1 */
} stk_step;

/* A step that fails is consumed too, unless its count is 0: it timed out, or could not begin. */
STK_API stk_status stk_loader_next(stk_loader *loader, int timeout_ms, stk_batch **outputs,
                                   stk_step *step);

/* The same in two calls, for a caller that can be interrupted. The first may be repeated. The
 * second consumes the step that it gave, takes no time, and fails only if there is none. */
STK_API stk_status stk_loader_peek(stk_loader *loader, int timeout_ms, stk_batch **outputs,
                                   stk_step *step);
STK_API stk_status stk_loader_consume(stk_loader *loader);
/* Between those two: the step after, for work on it that is to overlap with this one's. Its count
 * is 0 if this epoch has none, or if it has failed, which stk_loader_peek() reports in its turn. */
STK_API stk_status stk_loader_peek_ahead(stk_loader *loader, int timeout_ms, stk_batch **outputs,
                                         stk_step *step);

/* JSON, counted at what was consumed. */
STK_API stk_status stk_loader_save(const stk_loader *loader, char **json);
/* Takes the saved seed and shuffling too. Refuses the state of another data set or pipeline. */
STK_API stk_status stk_loader_restore(stk_loader *loader, const void *json, size_t bytes);

/* The same, but it warns of what has changed and keeps what it can: the epoch and the position if
 * only the pipeline is another, and the epoch if the data set or the sampler's world size is. */
STK_API stk_status stk_loader_restore_leniently(stk_loader *loader, const void *json, size_t bytes);

/* A sample that was replaced, and has not loaded since. Its text lasts as long as the loader. */
typedef struct stk_load_error {
    int64_t index;
    const char *source, *message;
} stk_load_error;

STK_API const stk_load_error *stk_loader_errors(const stk_loader *loader, int64_t *count);

/* Runs one sample again, alone. `index` counts through all sources. `report` is JSON: its source,
 * and what each split and each random node did. After STK_TIMED_OUT, the same call goes on waiting.
 */
STK_API stk_status stk_loader_replay(stk_loader *loader, int64_t epoch, int64_t index,
                                     int timeout_ms, stk_batch **outputs, char **report);

#ifdef __cplusplus
}
#endif
#endif
