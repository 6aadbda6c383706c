/* Samples with their memory, and ragged batches of them. */
#ifndef STK_TENSOR_BATCH_H
#define STK_TENSOR_BATCH_H

#include "tensor/buffer.h"

#include <stoker/stoker.h>

typedef struct stk_sample {
    bool present;      /* not so in a branch that the sample did not take */
    bool counted;      /* holds a reference of its own to `owner` */
    stk_buffer *owner; /* NULL if the memory cannot be kept, and has to be copied */
    stk_tensor tensor;
} stk_sample;

static inline void stk_sample_clear(stk_sample *sample)
{
    if (sample->counted)
        stk_buffer_release(sample->owner);
    sample->present = sample->counted = false;
}

/* Gives a sample dense memory of its own. */
stk_status stk_sample_allocate(stk_sample *sample, stk_pool *pool);

/* Whether the samples of a batch on the GPU must lie end to end, and if so in memory of its own. */
typedef enum stk_packing { STK_UNPACKED, STK_PACKED_ANYWHERE, STK_PACKED_ALONE } stk_packing;

/* Its samples own their `source`, and on the CPU are dense. Threads may fill different samples at
 * once. */
struct stk_batch {
    atomic_int references;
    int count;
    stk_buffer *storage; /* shared by the samples that are not `counted` */
    size_t bytes;        /* of `storage`, where that is a pool's */
    bool has_slots;      /* `storage` has room for `count` samples like `model` */
    bool uniform;        /* once sealed */
    bool is_heap;        /* instead of slots: `storage` is claimed in any order, while it lasts */
    atomic_size_t claimed;
    bool on_gpu;
    stk_packing packing;
    atomic_bool needs_sample_cleanup;
    stk_tensor model;
    stk_sample samples[];
};

/* All its samples are absent. */
stk_status stk_batch_create(int count, stk_batch **batch);

/* Sets room aside for samples like `model`, so that they can be made where they will stay. */
stk_status stk_batch_make_slots(stk_batch *batch, const stk_tensor *model, stk_pool *pool);
/* The room for sample `index`, or NULL if there is none that suits `tensor`. */
void *stk_batch_slot(const stk_batch *batch, int index, const stk_tensor *tensor);

/* Room on the heap, or NULL. */
void *stk_batch_claim(stk_batch *batch, const stk_tensor *tensor);

/* Stores a sample: in its slot if that suits it, else by sharing its memory, else as a copy. On
 * the GPU it is always shared, strides and all. */
stk_status stk_batch_put(stk_batch *batch, int index, const stk_sample *sample, stk_pool *pool);
void stk_batch_remove(stk_batch *batch, int index); /* makes it absent again */
/* Stores a dense sample that lies in `storage`. */
stk_status stk_batch_place(stk_batch *batch, int index, const stk_tensor *tensor, void *data);

/* Checks that the samples agree in type, rank and layout, and finds out whether they are uniform.
 * Gives the first of them, or NULL if all are absent. */
stk_status stk_batch_seal(stk_batch *batch, const stk_tensor **first);
/* Whether every sample of a sealed batch lies in its slot. */
bool stk_batch_is_in_place(const stk_batch *batch);

#endif
