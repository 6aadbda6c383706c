#include "base/error.h"
#include "loader/loader.h"

#include <inttypes.h>
#include <string.h>

const stk_load_error *stk_loader_errors(const stk_loader *loader, int64_t *count)
{
    *count = (int64_t)loader->error_count;
    return loader->errors;
}

/* Where `index` is among the bad ones, or would be. */
static size_t place_of(const stk_loader *loader, int64_t index)
{
    size_t low = 0, high = loader->error_count;

    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (loader->bad_indices[middle] < index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_known_bad(const stk_loader *loader, int64_t index)
{
    const size_t place = place_of(loader, index);

    return place < loader->error_count && loader->bad_indices[place] == index;
}

static stk_status add_error(stk_loader *loader, size_t place, int64_t index,
                            const stk_failure *failure)
{
    STK_TRY(STK_RESERVE(loader->errors, loader->error_capacity, loader->error_count + 1));
    STK_TRY(STK_RESERVE(loader->bad_indices, loader->index_capacity, loader->error_count + 1));
    const stk_load_error error = {index, stk_strdup(failure->source ? failure->source : ""),
                                  stk_strdup(failure->message)};
    if (!error.source || !error.message) {
        stk_free(error.source);
        stk_free(error.message);
        return STK_ERROR_MEMORY;
    }
    int64_t *at = loader->bad_indices + place;
    memmove(at + 1, at, (loader->error_count - place) * sizeof *at);
    *at = index;
    loader->errors[loader->error_count++] = error;
    return STK_OK;
}

static stk_status note_error(stk_loader *loader, int64_t index, const stk_failure *failure)
{
    const stk_options *options = &loader->pipeline->plan->options;

    if (is_known_bad(loader, index))
        return STK_OK;
    if ((int64_t)loader->error_count >= loader->options.max_errors)
        return stk_fail(failure->status,
                        "more than max_errors=%" PRId64 " samples have failed to load: %s",
                        loader->options.max_errors, failure->message);
    STK_TRY(add_error(loader, place_of(loader, index), index, failure));
    stk_fail(failure->status, "sample %" PRId64 " is replaced by another: %s", index,
             failure->message);
    if (options->warn)
        options->warn(options->warn_context, stk_last_error());
    return STK_OK;
}

static stk_status replace(stk_loader *loader, stk_slot *slot, const stk_failure *failure)
{
    int64_t *index = &slot->indices[failure->item];
    bool *was_unreadable = &slot->was_unreadable[failure->item];

    /* Storage may fail for a moment, so such a sample gets a second chance. */
    *was_unreadable =
        !*was_unreadable && failure->status == STK_ERROR_IO && !is_known_bad(loader, *index);
    if (*was_unreadable)
        return STK_OK;
    STK_TRY(note_error(loader, *index, failure));
    if ((int64_t)loader->error_count == loader->size)
        return stk_fail(failure->status, "no sample can be loaded: %s", loader->errors[0].message);
    *index = stk_substitute_for(loader, slot->tickets[failure->item], *index);
    slot->valid[failure->item] = false;
    return STK_OK;
}

stk_status stk_replace_samples(stk_loader *loader, stk_slot *slot, const stk_failures *failures)
{
    const stk_failure *first = &failures->first;

    if (!first->loading || loader->options.max_errors == 0)
        return first->status;
    STK_TRY(replace(loader, slot, first));
    /* Another unit may have failed on the same samples. */
    for (size_t i = 0; i < failures->other_count && failures->others[i].unit == first->unit; i++)
        STK_TRY(replace(loader, slot, &failures->others[i]));
    return STK_OK;
}
