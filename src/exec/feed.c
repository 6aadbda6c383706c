#include "base/error.h"
#include "exec/internal.h"
#include "tensor/tensor.h"

typedef struct {
    stk_buffer *lender;
    stk_input_queue *input;
    stk_batch *batch;
} delivery;

static bool is_aligned(const stk_tensor *tensor)
{
    uintptr_t bits = (uintptr_t)tensor->data;

    for (int axis = 0; axis < tensor->ndim; axis++)
        bits |= tensor->shape[axis] > 1 ? (uintptr_t)tensor->strides[axis] : 0;
    return bits % stk_type_size(tensor->type) == 0;
}

static bool can_borrow(const stk_tensor *tensor)
{
    return stk_tensor_is_dense(tensor) && is_aligned(tensor);
}

static stk_status fill_batch(stk_batch *batch, const stk_tensor *samples, const char *layout,
                             stk_pool *pool)
{
    const bool borrowed = batch->storage;
    const stk_tensor *first = NULL;
    bool uniform = true;

    for (int i = 0; i < batch->count; i++)
        uniform &= samples[i].ndim <= STK_MAX_RANK && stk_tensor_same_shape(&samples[i], samples);
    for (int i = 0; i < batch->count; i++) {
        stk_sample sample = {.tensor = samples[i]};
        if (!sample.tensor.layout[0])
            stk_tensor_set_layout(&sample.tensor, layout);
        STK_TRY(stk_tensor_check(&sample.tensor));
        if (i == 0 && uniform && !borrowed)
            STK_TRY(stk_batch_make_slots(batch, samples, pool));
        if (borrowed && can_borrow(&sample.tensor))
            STK_TRY(stk_batch_place(batch, i, &sample.tensor, sample.tensor.data));
        else
            STK_TRY(stk_batch_put(batch, i, &sample, pool));
    }
    return stk_batch_seal(batch, &first);
}

static stk_status place_on_gpu(stk_batch *batch, const stk_tensor *samples, const char *layout)
{
    const stk_tensor *first = NULL;

    for (int i = 0; i < batch->count; i++) {
        stk_sample sample = {.owner = batch->storage, .tensor = samples[i]};
        if (!sample.tensor.layout[0])
            stk_tensor_set_layout(&sample.tensor, layout);
        STK_TRY(stk_tensor_check(&sample.tensor));
        if (batch->storage && !is_aligned(&sample.tensor))
            return stk_fail(STK_ERROR_DATA,
                            "samples on the GPU must be aligned to their elements, or copied");
        STK_TRY(stk_batch_put(batch, i, &sample, NULL));
        batch->bytes += stk_tensor_bytes(&sample.tensor);
    }
    return stk_batch_seal(batch, &first);
}

/* Samples that lie end to end go in one copy. */
static stk_status copy_on_gpu(stk_device *device, stk_batch *batch, cu_stream stream)
{
    STK_TRY(stk_device_allocate(device, batch->bytes, stream, &batch->storage));
    char *to = batch->storage->data;
    for (int i = 0; i < batch->count;) {
        const char *from = batch->samples[i].tensor.data;
        size_t bytes = 0;
        for (; i < batch->count && batch->samples[i].tensor.data == from + bytes; i++) {
            stk_sample *sample = &batch->samples[i];
            if (!stk_tensor_is_dense(&sample->tensor))
                return stk_fail(STK_ERROR_DATA,
                                "samples on the GPU must be contiguous, or not copied");
            sample->owner = batch->storage;
            sample->tensor.data = to + bytes;
            bytes += stk_tensor_bytes(&sample->tensor);
        }
        if (bytes > 0)
            STK_TRY(
                STK_CU(device, cuMemcpyDtoDAsync, (uintptr_t)to, (uintptr_t)from, bytes, stream));
        to += bytes;
    }
    return STK_OK;
}

/* The stream that will read the batch waits for the program's at once, so no event has to be kept.
 */
static stk_status fill_on_gpu(stk_device *device, stk_batch *batch, const stk_feed *feed,
                              const char *layout, int stream)
{
    if (stream == STK_NONE || !device)
        return stk_fail(
            STK_ERROR_DATA,
            "got memory on a GPU, which needs device=\"gpu\", and STOKER_DEVICE not to be cpu");
    if (feed->device_id >= 0 && feed->device_id != device->id)
        return stk_fail(STK_ERROR_DATA, "got memory on GPU %d, but the pipeline uses GPU %d",
                        feed->device_id, device->id);
    STK_TRY(stk_refuse_capture(device, feed->stream));
    batch->on_gpu = true;
    STK_TRY(place_on_gpu(batch, feed->samples, layout));
    stk_status status = batch->storage ? STK_OK : copy_on_gpu(device, batch, feed->stream);
    if (status == STK_OK && feed->wait && !feed->release)
        status = stk_await_stream(device, feed->stream);
    if (status == STK_OK)
        status = stk_order_streams(device, feed->stream, device->streams[stream]);
    if (status == STK_OK)
        stk_note_stream(batch->storage, stream);
    else
        stk_note_foreign_stream(batch->storage, feed->stream);
    return status;
}

static stk_status make_batch(const stk_executor *executor, const stk_feed *feed, delivery *made)
{
    const stk_plan *plan = executor->plan;
    const stk_tensor *declared = &plan->values[made->input->node->first_output].known.tensor;

    if (feed->count < 1 || feed->count > plan->options.batch_size)
        return stk_fail(STK_ERROR_DATA, "a batch must have 1 to batch_size=%d samples, not %d",
                        plan->options.batch_size, feed->count);
    STK_TRY(stk_batch_create(feed->count, &made->batch));
    made->batch->storage = made->lender ? stk_buffer_retain(made->lender) : NULL;
    const char *layout = stk_layout_is_known(declared) ? declared->layout : "";
    if (feed->on_gpu)
        return fill_on_gpu(executor->device, made->batch, feed, layout, made->input->stream);
    return fill_batch(made->batch, feed->samples, layout, executor->pool);
}

static stk_status refuse_name(const stk_plan *plan, const char *name)
{
    const stk_plan_node *node = stk_plan_find(plan, name);

    if (!node)
        return STK_ERROR_NAME;
    stk_fail(STK_ERROR_ARGUMENT, "the node '%s' cannot be fed: its operator is %s", name,
             node->instance.call->op->name);
    return STK_ERROR_ARGUMENT;
}

static stk_status prepare(const stk_executor *executor, const stk_feed *feed, delivery *made)
{
    made->input = stk_find_input_queue(executor, feed->name);
    if (!made->input)
        return refuse_name(executor->plan, feed->name);
    return stk_error_in_node(make_batch(executor, feed, made), &made->input->node->instance);
}

static stk_status queue_all(stk_executor *executor, const delivery *deliveries, int count)
{
    STK_TRY(stk_check_alive(executor));
    for (int i = 0; i < count; i++) {
        stk_input_queue *input = deliveries[i].input;
        STK_TRY(stk_error_in_node(
            stk_tensor_expect(stk_batch_sample(deliveries[i].batch, 0), &input->expected),
            &input->node->instance));
        STK_TRY(STK_RESERVE(input->queue, input->capacity, input->queued + (size_t)count));
    }
    for (int i = 0; i < count; i++) {
        stk_input_queue *input = deliveries[i].input;
        input->expected = *stk_batch_sample(deliveries[i].batch, 0);
        input->queue[input->queued++] = stk_batch_retain(deliveries[i].batch);
    }
    stk_admit(executor, executor->requested);
    return STK_OK;
}

/* Sees to it that every `release` is called in the end, whatever fails. */
static stk_status borrow_all(const stk_feed *feeds, int count, delivery *deliveries)
{
    stk_status status = deliveries ? STK_OK : STK_ERROR_MEMORY;

    for (int i = 0; i < count; i++) {
        if (feeds[i].release && status == STK_OK)
            status = stk_buffer_borrow(feeds[i].release, feeds[i].context, &deliveries[i].lender);
        else if (feeds[i].release)
            feeds[i].release(feeds[i].context);
    }
    return status;
}

stk_status stk_feed_batches(stk_executor *executor, const stk_feed *feeds, int count)
{
    delivery *deliveries = stk_calloc((size_t)count, sizeof *deliveries);
    stk_status status = borrow_all(feeds, count, deliveries);

    for (int i = 0; i < count && status == STK_OK; i++)
        status = prepare(executor, &feeds[i], &deliveries[i]);
    if (status == STK_OK) {
        pthread_mutex_lock(&executor->admission_lock);
        status = queue_all(executor, deliveries, count);
        pthread_mutex_unlock(&executor->admission_lock);
    }
    for (int i = 0; deliveries && i < count; i++) {
        stk_batch_release(deliveries[i].batch);
        stk_buffer_release(deliveries[i].lender);
    }
    stk_free(deliveries);
    return status;
}
