/* Replacing a bad sample on the spot, in the units that plan/plan_substitutes.c has found for it.
 */
#include "base/error.h"
#include "exec/internal.h"

/* Takes back what a unit has made of a sample. */
static void remove_sample(const stk_plan *plan, const stk_iter *iter, int unit, int sample,
                          bool all)
{
    const stk_list *exports = &plan->units[unit].exports;

    for (int i = 0; i < exports->count; i++)
        if (all || plan->values[exports->at[i]].follows_index)
            stk_batch_remove(iter->batches[exports->at[i]], sample);
}

static stk_status reload(stk_worker *worker, stk_iter *iter, int unit, int sample)
{
    const stk_plan *plan = worker->executor->plan;
    const stk_list *sources = &plan->units[unit].sources;
    stk_status status = STK_OK;

    worker->is_reloading = true;
    for (int i = 0; i < sources->count && status == STK_OK; i++) {
        remove_sample(plan, iter, sources->at[i], sample, false);
        status = stk_run_samples(worker, iter, sources->at[i], sample, sample + 1);
    }
    worker->is_reloading = false;
    iter->substitutions[sample].is_stale = status != STK_OK;
    return status;
}

/* Moves `*begin` up to the sample that fails. */
static stk_status run_range(stk_worker *worker, stk_iter *iter, int unit, int *begin, int end)
{
    for (int sample = *begin; worker->executor->plan->units[unit].substitutes && sample < end;
         sample++)
        if (iter->substitutions[sample].is_stale)
            STK_TRY(reload(worker, iter, unit, sample));
    const stk_status status = stk_run_samples(worker, iter, unit, *begin, end);
    *begin = worker->context.sample;
    return status;
}

static stk_status substitute(stk_executor *executor, stk_iter *iter, int unit, int sample,
                             stk_status status)
{
    stk_substitution *record = &iter->substitutions[sample];
    stk_failure failure = stk_save_failure(status, unit, sample);

    if (!stk_is_bad_sample(failure.error)) /* There was no memory to save it. */
        return stk_error_raise(failure.error);
    failure.attempt = record->count;
    pthread_mutex_lock(&executor->lock);
    status = stk_add_failure(&iter->failures.replaced, failure);
    pthread_mutex_unlock(&executor->lock);
    STK_TRY(status);
    iter->picks[sample] = stk_substitute_for(iter->order_seed, iter->picks[sample]);
    *record = (stk_substitution){record->count + 1, true};
    return STK_OK;
}

stk_status stk_run_with_substitutes(stk_worker *worker, stk_iter *iter, int unit, int begin,
                                    int end)
{
    const stk_plan *plan = worker->executor->plan;

    for (int tried_twice = STK_NONE;;) {
        const stk_status status = run_range(worker, iter, unit, &begin, end);
        const stk_error *error = stk_last_error_info();
        const int sample = worker->context.sample;

        if (status == STK_OK || !stk_is_bad_sample(error) || worker->payer.refused)
            return status;
        /* A read that storage has not retried, such as of a file that was just being written. */
        if (status == STK_ERROR_IO && !(error->flags & STK_RETRYABLE) && tried_twice != sample) {
            tried_twice = sample;
        } else if (plan->units[unit].substitutes &&
                   iter->substitutions[sample].count < STK_MAX_SUBSTITUTES) {
            STK_TRY(substitute(worker->executor, iter, unit, sample, status));
            tried_twice = STK_NONE;
        } else {
            return status;
        }
        remove_sample(plan, iter, unit, sample, true);
    }
}

bool stk_has_stale_samples(const stk_plan *plan, const stk_iter *iter, int unit)
{
    for (int i = 0; iter->substitutions && plan->units[unit].substitutes && i < iter->size; i++)
        if (iter->substitutions[i].is_stale)
            return true;
    return false;
}

stk_status stk_reseal_sources(const stk_plan *plan, const stk_iter *iter, int unit)
{
    const stk_list *sources = &plan->units[unit].sources;
    const stk_tensor *first = NULL;

    for (int i = 0; i < sources->count; i++) {
        const stk_list *exports = &plan->units[sources->at[i]].exports;
        for (int k = 0; k < exports->count; k++)
            if (plan->values[exports->at[k]].follows_index)
                STK_TRY(stk_error_in_node(stk_batch_seal(iter->batches[exports->at[k]], &first),
                                          &stk_producer(plan, exports->at[k])->instance));
    }
    return STK_OK;
}
