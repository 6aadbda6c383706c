#include "exec/internal.h"
#include "tensor/tensor.h"

/* Between units, only samples this small are worth a slot: one that is passed on unchanged would
 * have to be copied into it. */
enum { SMALL_SAMPLE_BYTES = 1 << 10 };

static stk_status allocate_parts(const stk_plan *plan, stk_iter *iter)
{
    if (plan->options.max_memory)
        STK_TRY(stk_account_create(plan->options.max_memory, &iter->account));
    STK_TRY(STK_NEW(iter->progress, plan->unit_count));
    STK_TRY(stk_ready_set_init(plan, iter));
    for (int unit = 0; unit < plan->unit_count; unit++)
        if (plan->units[unit].reads.count > 0)
            STK_TRY(stk_read_job_create(iter, unit, plan->options.batch_size,
                                        &iter->progress[unit].reads));
    STK_TRY(STK_NEW(iter->gpu_work, plan->stream_count ? plan->unit_count : 0));
    STK_TRY(STK_NEW(iter->readers_left, plan->value_count));
    STK_TRY(STK_NEW(iter->batches, plan->value_count));
    return STK_NEW(iter->outputs, plan->output_count);
}

stk_status stk_iter_create(stk_executor *executor, stk_iter **iter)
{
    const stk_plan *plan = executor->plan;

    STK_TRY(STK_NEW(*iter, 1));
    stk_pinned_arena_init(&(*iter)->jobs, &executor->job_memory);
    if (allocate_parts(plan, *iter) != STK_OK) {
        stk_iter_destroy(executor, *iter);
        return STK_ERROR_MEMORY;
    }
    for (int i = 0; i < plan->value_count; i++)
        atomic_init(&(*iter)->readers_left[i], plan->values[i].reader_units);
    return STK_OK;
}

void stk_iter_destroy(const stk_executor *executor, stk_iter *iter)
{
    const stk_plan *plan = executor->plan;

    for (int i = 0; iter->gpu_work && plan->stream_count && i < plan->unit_count; i++) {
        stk_recycle_event(executor->device, iter->gpu_work[i].done);
        stk_buffer_release(iter->gpu_work[i].data);
        stk_buffer_release(iter->gpu_work[i].jobs);
        stk_gpu_timer_destroy(&iter->gpu_work[i].timer);
    }
    for (int i = 0; iter->batches && i < plan->value_count; i++)
        stk_batch_release(iter->batches[i]);
    for (int i = 0; iter->outputs && i < plan->output_count; i++)
        stk_batch_release(iter->outputs[i]);
    for (int unit = 0; iter->progress && unit < plan->unit_count; unit++)
        stk_read_job_destroy(iter->progress[unit].reads);
    stk_pinned_arena_destroy(&iter->jobs);
    stk_account_release(iter->account);
    stk_free(iter->gpu_work);
    stk_free(iter->progress);
    stk_free(iter->ready_set);
    stk_free(iter->readers_left);
    stk_free(iter->batches);
    stk_free(iter->outputs);
    stk_free_failures(&iter->failures);
    stk_free(iter->picks);
    stk_sources_release(iter->sources);
    stk_free(iter->substitutions);
    stk_free_replay_records(iter->replay_records, plan->node_count);
    stk_free(iter);
}

stk_column stk_iter_column(const stk_plan *plan, const stk_iter *iter, int value)
{
    if (plan->values[value].known.present)
        return (stk_column){&plan->values[value].known, 0};
    return (stk_column){iter->batches[value]->samples, 1};
}

/* A forecast that turns out wrong costs a copy, and nothing else. */
static stk_status make_room(stk_executor *executor, int index, stk_batch *batch)
{
    const stk_plan_value *value = &executor->plan->values[index];
    stk_pool *pinned = executor->pinned && !value->is_output ? executor->pinned[index] : NULL;

    pthread_mutex_lock(&executor->forecast_lock);
    stk_tensor likely = executor->forecasts[index];
    const size_t heap_bytes = executor->heap_forecasts[index];
    pthread_mutex_unlock(&executor->forecast_lock);

    likely.layout[0] = '\0';
    if (stk_tensor_is_known(&likely) && stk_tensor_check(&likely) == STK_OK &&
        (value->is_output || pinned || stk_tensor_bytes(&likely) <= SMALL_SAMPLE_BYTES))
        return stk_batch_make_slots(batch, &likely, pinned ? pinned : executor->pool);
    batch->is_heap = pinned != NULL;
    if (!pinned || heap_bytes == 0)
        return STK_OK;
    STK_TRY(stk_pool_take(pinned, heap_bytes + heap_bytes / 4, &batch->storage));
    batch->bytes = batch->storage->capacity;
    return STK_OK;
}

static stk_status make_export(stk_executor *executor, stk_iter *iter, int index)
{
    const stk_plan_value *value = &executor->plan->values[index];

    STK_TRY(stk_batch_create(iter->size, &iter->batches[index]));
    stk_batch *batch = iter->batches[index];
    batch->on_gpu = value->on_gpu;
    batch->packing = value->on_gpu && value->is_output ? STK_PACKED_ALONE : STK_UNPACKED;
    if (stk_producer(executor->plan, index)->instance.backend != STK_CPU)
        return STK_OK;
    return make_room(executor, index, batch);
}

static stk_status seal_export(stk_executor *executor, const stk_iter *iter, int value)
{
    stk_batch *batch = iter->batches[value];
    const stk_tensor *first = NULL;

    STK_TRY(stk_batch_seal(batch, &first));
    if (first) {
        pthread_mutex_lock(&executor->forecast_lock);
        /* It sinks slowly, because batches of files differ much in size. Nor does it leap, or one
         * huge file would have memory pinned for every iteration. */
        size_t *heap_bytes = &executor->heap_forecasts[value];
        const bool has_overflowed = *heap_bytes && batch->claimed > batch->bytes;
        const size_t most = has_overflowed ? 2 * *heap_bytes : SIZE_MAX;
        *heap_bytes = STK_CLAMP(batch->claimed, *heap_bytes - *heap_bytes / 16, most);
        /* A lone sample is no sign that ragged ones have become alike. */
        const bool is_uniform = batch->uniform && !(batch->is_heap && batch->count == 1);
        executor->forecasts[value] = is_uniform ? *first : stk_unknown_tensor();
        pthread_mutex_unlock(&executor->forecast_lock);
    }
    return STK_OK;
}

static void retire_reads(stk_executor *executor, const stk_task *task)
{
    if (task->iter->progress[task->unit].reads)
        stk_io_retire(executor->io, task->iter->progress[task->unit].reads);
}

/* What a unit has made before it starts over. */
static void drop_exports(stk_executor *executor, const stk_task *task)
{
    const stk_list *exports = &executor->plan->units[task->unit].exports;

    retire_reads(executor, task);
    for (int i = 0; i < exports->count; i++) {
        stk_batch_release(task->iter->batches[exports->at[i]]);
        task->iter->batches[exports->at[i]] = NULL;
    }
}

stk_status stk_open_unit(stk_executor *executor, stk_task *task)
{
    const stk_plan *plan = executor->plan;
    const stk_plan_unit *unit = &plan->units[task->unit];

    if (unit->kind == STK_UNIT_OUTPUTS)
        return stk_open_outputs(executor, task->iter, &task->end);
    if (task->starts_over)
        drop_exports(executor, task);
    for (int i = 0; i < unit->exports.count; i++) {
        const int value = unit->exports.at[i];
        STK_TRY(stk_error_in_node(make_export(executor, task->iter, value),
                                  &stk_producer(plan, value)->instance));
    }
    task->end = unit->kind == STK_UNIT_SEGMENT ? task->iter->size : 1;
    return STK_OK;
}

stk_status stk_close_unit(stk_executor *executor, const stk_task *task)
{
    const stk_plan *plan = executor->plan;
    const stk_plan_unit *unit = &plan->units[task->unit];
    stk_iter *iter = task->iter;

    retire_reads(executor, task);
    if (iter->substitutions && !task->skip)
        STK_TRY(stk_reseal_sources(plan, iter, task->unit));
    for (int i = 0; i < unit->imports.count; i++) {
        const int value = unit->imports.at[i];
        if (atomic_fetch_sub_explicit(&iter->readers_left[value], 1, memory_order_acq_rel) == 1) {
            stk_batch_release(iter->batches[value]);
            iter->batches[value] = NULL;
        }
    }
    for (int i = 0; i < unit->exports.count && !task->skip; i++) {
        const int value = unit->exports.at[i];
        STK_TRY(stk_error_in_node(seal_export(executor, iter, value),
                                  &stk_producer(plan, value)->instance));
    }
    return STK_OK;
}
