/* The loader's count of bad samples. The executor replaces most of them by itself and reports that;
 * for the others, the step is run again. Either way the substitute is the same. */
#include "base/error.h"
#include "loader/loader.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

const stk_load_error *stk_loader_errors(const stk_loader *loader, int64_t *count)
{
    *count = (int64_t)loader->bad_samples.present_count;
    return loader->bad_samples.present;
}

void stk_free_bad_samples(const stk_bad_samples *bad)
{
    for (size_t i = 0; i < bad->count; i++) {
        stk_free(bad->all[i].error.source);
        stk_free(bad->all[i].error.message);
    }
    stk_free(bad->all);
    stk_free(bad->present);
    stk_free((void *)bad->shards);
}

/* Where `index` is among them all, or would be. */
static size_t lower_bound(const stk_bad_samples *bad, int64_t index)
{
    size_t low = 0, high = bad->count;

    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (bad->all[middle].index < index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static stk_bad_sample *find(const stk_bad_samples *bad, int64_t index)
{
    const size_t at = lower_bound(bad, index);

    return at < bad->count && bad->all[at].index == index ? &bad->all[at] : NULL;
}

static stk_status insert(stk_bad_samples *bad, int64_t index, const stk_error *cause)
{
    char message[STK_MESSAGE_SIZE];

    STK_TRY(STK_RESERVE(bad->all, bad->capacity, bad->count + 1));
    stk_error_format(cause, message);
    const stk_load_error error = {cause->index, stk_strdup(cause->source ? cause->source : ""),
                                  stk_strdup(message)};
    if (!error.source || !error.message) {
        stk_free(error.source);
        stk_free(error.message);
        return STK_ERROR_MEMORY;
    }
    stk_bad_sample *at = bad->all + lower_bound(bad, index);
    memmove(at + 1, at, (size_t)(bad->all + bad->count++ - at) * sizeof *at);
    *at = (stk_bad_sample){error, .index = index};
    return STK_OK;
}

static void warn(const stk_loader *loader, const stk_error *cause)
{
    stk_error warning = *cause;
    char context[96];

    snprintf(context, sizeof context, "sample %" PRId64 " %s: ", cause->index,
             cause->flags & STK_BAD_SHARD ? "and others of its shard are replaced"
                                          : "is replaced by another");
    warning.context = context;
    stk_send_warning(&loader->pipeline->plan->options, &warning);
}

/* Its number among the damaged shards, which is their count if it is a new one. */
static size_t find_shard(const stk_bad_samples *bad, const stk_error *cause)
{
    size_t at = 0;

    while (at < bad->shard_count &&
           strcmp(bad->shards[at], cause->source ? cause->source : "") != 0)
        at++;
    return at;
}

/* A sample is warned of once, however often it is forgiven and fails again. So is a shard. */
static stk_status add_new(stk_loader *loader, int64_t index, const stk_error *cause)
{
    stk_bad_samples *bad = &loader->bad_samples;
    const bool is_of_shard = cause->flags & STK_BAD_SHARD;

    STK_TRY(STK_RESERVE(bad->shards, bad->shard_capacity, bad->shard_count + 1));
    STK_TRY(insert(bad, index, cause));
    if (is_of_shard && find_shard(bad, cause) < bad->shard_count)
        return STK_OK;
    if (is_of_shard)
        bad->shards[bad->shard_count++] = find(bad, index)->error.source;
    warn(loader, cause);
    return STK_OK;
}

static stk_status count_as_bad(stk_loader *loader, const stk_source *source, const stk_error *cause)
{
    const int64_t index = source->first_index + cause->index;
    stk_bad_samples *bad = &loader->bad_samples;
    stk_bad_sample *known = find(bad, index);
    const bool is_excused =
        (cause->flags & STK_BAD_SHARD) && find_shard(bad, cause) < bad->excused_shards;

    if (known && !known->is_forgiven)
        return STK_OK;
    if (!is_excused &&
        (int64_t)(bad->present_count - bad->excused_count) >= loader->options.max_errors)
        return stk_error_prefix(stk_error_raise(cause),
                                "more than max_errors=%" PRId64 " samples have failed to load: ",
                                loader->options.max_errors);
    STK_TRY(STK_RESERVE(bad->present, bad->present_capacity, bad->present_count + 1));
    if (!known)
        STK_TRY(add_new(loader, index, cause));
    known = find(bad, index);
    known->is_forgiven = false;
    known->is_excused = is_excused;
    bad->excused_count += is_excused;
    bad->present[bad->present_count++] = known->error;
    return STK_OK;
}

static void forgive(stk_bad_samples *bad, int64_t index)
{
    stk_bad_sample *known = find(bad, index);
    stk_load_error *at = bad->present;

    if (!known || known->is_forgiven)
        return;
    known->is_forgiven = true;
    bad->excused_count -= known->is_excused;
    while (at->message != known->error.message)
        at++;
    memmove(at, at + 1, (size_t)(bad->present + --bad->present_count - at) * sizeof *at);
}

/* If one substitute after another is out of reach too, it is storage that fails and not a sample.
 */
static stk_status hold_unreachable(stk_planned_step *step, stk_failure *failure)
{
    const stk_failure held = *failure;
    int64_t in_a_row = 1;

    for (size_t i = 0; i < step->unreachable.count; i++)
        in_a_row += step->unreachable.at[i].item == failure->item;
    if (in_a_row >= STK_MIN(step->picks[failure->item].source->length, STK_MAX_SUBSTITUTES))
        return stk_error_prefix(stk_error_raise(failure->error), "storage is down: ");
    failure->error = NULL;
    return stk_add_failure(&step->unreachable, held);
}

static stk_status replace(stk_loader *loader, stk_planned_step *step, stk_failure *failure)
{
    const stk_bad_samples *bad = &loader->bad_samples;
    stk_pick *pick = &step->picks[failure->item];

    if (failure->error->flags & STK_RETRYABLE) {
        STK_TRY(hold_unreachable(step, failure));
    } else {
        STK_TRY(count_as_bad(loader, pick->source, failure->error));
        if ((int64_t)bad->present_count == loader->order.sources->length || stk_has_tried_all(pick))
            return stk_error_prefix(stk_error_raise(failure->error), "no sample can be loaded: ");
    }
    *pick = stk_substitute_for(loader->order.seed, *pick);
    return STK_OK;
}

static stk_status accept_step(stk_loader *loader, const stk_planned_step *step)
{
    for (int i = 0; i < step->count && loader->bad_samples.present_count > 0; i++)
        forgive(&loader->bad_samples, step->picks[i].source->first_index + step->picks[i].index);
    for (size_t i = 0; i < step->unreachable.count; i++) {
        const stk_failure *failure = &step->unreachable.at[i];
        STK_TRY(count_as_bad(loader, step->picks[failure->item].source, failure->error));
    }
    return STK_OK;
}

stk_status stk_review_failures(stk_loader *loader, stk_planned_step *step, stk_failures *failures)
{
    stk_failure *first = &failures->first;

    for (size_t i = 0; i < failures->replaced.count; i++)
        STK_TRY(replace(loader, step, &failures->replaced.at[i]));
    if (!first->error)
        return accept_step(loader, step);
    if (!stk_is_bad_sample(first->error) || loader->options.max_errors == 0)
        return stk_error_raise(first->error);
    STK_TRY(replace(loader, step, first));
    /* Another unit may have failed on the same samples. */
    for (size_t i = 0; i < failures->others.count && failures->others.at[i].unit == first->unit;
         i++)
        STK_TRY(replace(loader, step, &failures->others.at[i]));
    return STK_OK;
}
