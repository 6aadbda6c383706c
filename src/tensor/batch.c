#include "tensor/batch.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "tensor/tensor.h"

#include <string.h>

stk_status stk_sample_allocate(stk_sample *sample, stk_pool *pool)
{
    STK_TRY(stk_pool_take(pool, stk_tensor_bytes(&sample->tensor), &sample->owner));
    sample->tensor.data = sample->owner->data;
    stk_tensor_set_dense_strides(&sample->tensor);
    sample->present = sample->counted = true;
    return STK_OK;
}

stk_status stk_batch_create(int count, stk_batch **batch)
{
    *batch = stk_calloc(1, sizeof(stk_batch) + (size_t)count * sizeof(stk_sample));
    if (!*batch)
        return STK_ERROR_MEMORY;
    atomic_init(&(*batch)->references, 1);
    (*batch)->count = count;
    return STK_OK;
}

stk_batch *stk_batch_retain(stk_batch *batch)
{
    atomic_fetch_add_explicit(&batch->references, 1, memory_order_relaxed);
    return batch;
}

void stk_batch_release(stk_batch *batch)
{
    if (!batch || atomic_fetch_sub_explicit(&batch->references, 1, memory_order_acq_rel) > 1)
        return;
    if (atomic_load_explicit(&batch->needs_sample_cleanup, memory_order_relaxed)) {
        for (int i = 0; i < batch->count; i++) {
            stk_free(batch->samples[i].tensor.source);
            stk_sample_clear(&batch->samples[i]);
        }
    }
    stk_buffer_release(batch->storage);
    stk_free(batch);
}

stk_status stk_batch_make_slots(stk_batch *batch, const stk_tensor *model, stk_pool *pool)
{
    int64_t bytes = 0;

    if (!stk_checked_mul((int64_t)stk_tensor_bytes(model), batch->count, &bytes))
        bytes = INT64_MAX;
    STK_TRY(stk_pool_take(pool, (size_t)bytes, &batch->storage));
    batch->bytes = (size_t)bytes;
    batch->model = *model;
    batch->has_slots = true;
    return STK_OK;
}

void *stk_batch_slot(const stk_batch *batch, int index, const stk_tensor *tensor)
{
    if (!batch->has_slots || tensor->type != batch->model.type ||
        !stk_tensor_same_shape(tensor, &batch->model))
        return NULL;
    return (char *)batch->storage->data + (size_t)index * stk_tensor_bytes(tensor);
}

void *stk_batch_claim(stk_batch *batch, const stk_tensor *tensor)
{
    if (!batch->is_heap)
        return NULL;
    const size_t bytes = stk_align_up(stk_tensor_bytes(tensor), STK_CACHE_LINE);
    const size_t start = atomic_fetch_add_explicit(&batch->claimed, bytes, memory_order_relaxed);
    return batch->storage && start + bytes <= batch->bytes ? (char *)batch->storage->data + start
                                                           : NULL;
}

static void mark_for_cleanup(stk_batch *batch)
{
    if (!atomic_load_explicit(&batch->needs_sample_cleanup, memory_order_relaxed))
        atomic_store_explicit(&batch->needs_sample_cleanup, true, memory_order_relaxed);
}

static stk_status store(stk_batch *batch, int index, const stk_tensor *tensor)
{
    stk_tensor *stored = &batch->samples[index].tensor;

    *stored = *tensor;
    if (!tensor->source)
        return STK_OK;
    mark_for_cleanup(batch);
    stored->source = stk_strdup(tensor->source);
    return stored->source ? STK_OK : STK_ERROR_MEMORY;
}

stk_status stk_batch_place(stk_batch *batch, int index, const stk_tensor *tensor, void *data)
{
    stk_sample *stored = &batch->samples[index];

    STK_TRY(store(batch, index, tensor));
    stored->tensor.data = data;
    stk_tensor_set_dense_strides(&stored->tensor);
    stored->owner = batch->storage;
    stored->present = true;
    return STK_OK;
}

stk_status stk_batch_put(stk_batch *batch, int index, const stk_sample *sample, stk_pool *pool)
{
    const stk_tensor *tensor = &sample->tensor;
    stk_sample *stored = &batch->samples[index];
    void *slot = stk_batch_slot(batch, index, tensor);

    if (slot) {
        STK_TRY(stk_batch_place(batch, index, tensor, slot));
        if (slot != tensor->data)
            stk_tensor_copy(&stored->tensor, tensor);
        return STK_OK;
    }
    mark_for_cleanup(batch);
    STK_TRY(store(batch, index, tensor));
    if (batch->on_gpu || (sample->owner && stk_tensor_is_dense(tensor))) {
        if (stk_tensor_is_dense(tensor))
            stk_tensor_set_dense_strides(&stored->tensor);
        stored->owner = sample->owner ? stk_buffer_retain(sample->owner) : NULL;
        stored->counted = sample->owner; /* An empty sample on the GPU may have none. */
        stored->present = true;
        return STK_OK;
    }
    STK_TRY(stk_sample_allocate(stored, pool));
    stk_tensor_copy(&stored->tensor, tensor);
    return STK_OK;
}

static stk_status refuse_mismatch(const stk_batch *batch, int one, int other)
{
    const stk_tensor *a = &batch->samples[one].tensor, *b = &batch->samples[other].tensor;

    return stk_fail(STK_ERROR_DATA,
                    "the samples of a batch must agree in type, rank and layout, but sample %d is "
                    "%s%s%s and sample %d is %s%s%s",
                    one, stk_describe(a).text, a->source ? " from " : "",
                    a->source ? a->source : "", other, stk_describe(b).text,
                    b->source ? " from " : "", b->source ? b->source : "");
}

stk_status stk_batch_seal(stk_batch *batch, const stk_tensor **first)
{
    int first_index = 0;

    *first = NULL;
    batch->uniform = true;
    for (int i = 0; i < batch->count; i++) {
        const stk_tensor *tensor = &batch->samples[i].tensor;
        if (!batch->samples[i].present)
            continue;
        if (!*first) {
            *first = tensor;
            first_index = i;
        } else if (tensor->type != (*first)->type || tensor->ndim != (*first)->ndim ||
                   strcmp(tensor->layout, (*first)->layout) != 0) {
            return refuse_mismatch(batch, first_index, i);
        }
        batch->uniform &= stk_tensor_same_shape(tensor, *first);
    }
    return STK_OK;
}

void stk_batch_remove(stk_batch *batch, int index)
{
    stk_sample *stored = &batch->samples[index];

    stk_free(stored->tensor.source);
    stored->tensor.source = NULL;
    stk_sample_clear(stored);
}

bool stk_batch_is_in_place(const stk_batch *batch)
{
    if (!batch->has_slots)
        return false;
    for (int i = 0; i < batch->count; i++)
        if (!batch->samples[i].present || batch->samples[i].counted)
            return false;
    return true;
}

int stk_batch_size(const stk_batch *batch)
{
    return batch->count;
}

const stk_tensor *stk_batch_sample(const stk_batch *batch, int index)
{
    if (index == 0 && batch->count == 0)
        return &batch->model;
    return index >= 0 && index < batch->count ? &batch->samples[index].tensor : NULL;
}

bool stk_batch_is_uniform(const stk_batch *batch)
{
    return batch->uniform;
}

void *stk_batch_data(const stk_batch *batch)
{
    return batch->storage->data;
}

size_t stk_batch_bytes(const stk_batch *batch)
{
    return batch->bytes;
}
