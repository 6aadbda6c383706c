#include "base/error.h"
#include "exec/internal.h"
#include "tensor/tensor.h"

/* What an output that no sample reached is said to hold. */
static stk_tensor empty_model(const stk_tensor *known)
{
    stk_tensor model = {.type = known->type == STK_NO_TYPE ? STK_UINT8 : known->type,
                        .ndim = STK_MAX(known->ndim, 0)};

    if (stk_layout_is_known(known))
        stk_tensor_set_layout(&model, known->layout);
    return model;
}

stk_status stk_lay_out(stk_column column, int size, bool keep_gaps, stk_pool *pool,
                       stk_batch **made)
{
    const stk_tensor *first = NULL;
    size_t bytes = 0;
    int count = 0;

    for (int i = 0; i < size; i++) {
        const stk_sample *sample = stk_column_sample(column, i);
        count += sample->present;
        bytes += sample->present ? stk_tensor_bytes(&sample->tensor) : 0;
    }
    STK_TRY(stk_batch_create(keep_gaps ? size : count, made));
    stk_batch *batch = *made;
    STK_TRY(stk_pool_take(pool, bytes, &batch->storage));
    for (int i = 0, placed = 0; i < size; i++) {
        const stk_sample *sample = stk_column_sample(column, i);
        if (!sample->present)
            continue;
        STK_TRY(stk_batch_place(batch, keep_gaps ? i : placed++, &sample->tensor,
                                (char *)batch->storage->data + batch->bytes));
        batch->bytes += stk_tensor_bytes(&sample->tensor);
    }
    return stk_batch_seal(batch, &first);
}

/* Its producer has packed it. This leaves out the samples that are absent. */
static stk_status list_packed(const stk_batch *packed, stk_batch **made)
{
    const stk_tensor *first = NULL;
    int count = 0;

    for (int i = 0; i < packed->count; i++)
        count += packed->samples[i].present;
    STK_TRY(stk_batch_create(count, made));
    stk_batch *batch = *made;
    batch->on_gpu = true;
    batch->storage = stk_buffer_retain(packed->storage);
    for (int i = 0, placed = 0; i < packed->count; i++) {
        const stk_tensor *tensor = &packed->samples[i].tensor;
        if (!packed->samples[i].present)
            continue;
        STK_TRY(stk_batch_place(batch, placed++, tensor, tensor->data));
        batch->bytes += stk_tensor_bytes(tensor);
    }
    return stk_batch_seal(batch, &first);
}

/* Finding a sample's place among fewer would take a search, so these are copied at once. */
static void gather_sparse(stk_column column, int size, const stk_batch *batch)
{
    for (int i = 0, placed = 0; i < size; i++)
        if (stk_column_sample(column, i)->present)
            stk_tensor_copy(&batch->samples[placed++].tensor,
                            &stk_column_sample(column, i)->tensor);
}

/* A fed batch may be fed again, and no two outputs share memory: the caller may write to them. */
static bool can_hand_over(const stk_plan *plan, const stk_iter *iter, int index)
{
    const int value = plan->outputs[index].value;

    return !plan->outputs[index].is_repeat && stk_producer(plan, value)->unit != STK_NONE &&
           stk_batch_is_in_place(iter->batches[value]);
}

static bool needs_gathering(const stk_plan *plan, const stk_iter *iter, int index)
{
    const stk_batch *output = iter->outputs[index];
    return !output->on_gpu && output != iter->batches[plan->outputs[index].value] &&
           output->count == iter->size;
}

static stk_status make_output(stk_executor *executor, stk_iter *iter, int index)
{
    const stk_plan *plan = executor->plan;
    const int value = plan->outputs[index].value;
    const stk_column column = stk_iter_column(plan, iter, value);
    stk_batch **output = &iter->outputs[index];

    if (plan->values[value].on_gpu)
        STK_TRY(list_packed(iter->batches[value], output));
    else if (can_hand_over(plan, iter, index))
        *output = stk_batch_retain(iter->batches[value]);
    else
        STK_TRY(stk_lay_out(column, iter->size, false, executor->pool, output));
    if ((*output)->count == 0) {
        (*output)->model = empty_model(&plan->values[value].known.tensor);
        return STK_OK;
    }
    if ((*output)->count < iter->size && !(*output)->on_gpu)
        gather_sparse(column, iter->size, *output);
    return stk_tensor_expect(&(*output)->samples[0].tensor, &plan->outputs[index].expected);
}

stk_status stk_open_outputs(stk_executor *executor, stk_iter *iter, int *items)
{
    const stk_plan *plan = executor->plan;

    *items = 0;
    for (int i = 0; i < plan->output_count; i++) {
        const stk_status status = make_output(executor, iter, i);
        STK_TRY(stk_error_in_node(stk_error_prefix(status, "output %d of the pipeline: ", i),
                                  &stk_producer(plan, plan->outputs[i].value)->instance));
        if (needs_gathering(plan, iter, i))
            *items = iter->size;
    }
    return STK_OK;
}

void stk_gather_outputs(const stk_plan *plan, const stk_iter *iter, int sample)
{
    for (int i = 0; i < plan->output_count; i++) {
        const stk_column column = stk_iter_column(plan, iter, plan->outputs[i].value);
        if (needs_gathering(plan, iter, i))
            stk_tensor_copy(&iter->outputs[i]->samples[sample].tensor,
                            &stk_column_sample(column, sample)->tensor);
    }
}
