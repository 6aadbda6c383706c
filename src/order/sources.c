#include "order/sources.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/hash.h"

#include <inttypes.h>
#include <stoker/op.h>

stk_source *stk_source_holding(stk_sources *sources, int64_t index)
{
    stk_source *source = sources->at;

    while (index >= source->first_index + source->full_length)
        source++;
    return source;
}

static stk_status check_selection(const stk_sources *sources, const int64_t *indices, int64_t count)
{
    if (count < 1)
        return stk_fail(STK_ERROR_ARGUMENT, "`select` leaves no sample");
    for (int64_t i = 0; i < count; i++)
        if (indices[i] < 0 || indices[i] >= sources->full_length)
            return stk_fail(STK_ERROR_INDEX,
                            "`select` has the index %" PRId64 ", and the data set has %" PRId64
                            " samples",
                            indices[i], sources->full_length);
    return STK_OK;
}

/* Each source keeps its own indices, in the order in which they were given. */
static stk_status take_selection(stk_sources *sources, const int64_t *indices, int64_t count)
{
    STK_TRY(check_selection(sources, indices, count));
    STK_TRY(STK_NEW(sources->selected, count));
    sources->length = 0;
    for (int i = 0; i < sources->count; i++)
        sources->at[i].length = 0;
    for (int64_t i = 0; i < count; i++)
        stk_source_holding(sources, indices[i])->length++;
    for (stk_source *source = sources->at; source < sources->at + sources->count; source++) {
        source->selected = sources->selected + sources->length;
        sources->length += source->length;
        source->length = 0;
    }
    for (int64_t i = 0; i < count; i++) {
        stk_source *source = stk_source_holding(sources, indices[i]);
        source->selected[source->length++] = indices[i] - source->first_index;
    }
    sources->selection_hash =
        stk_hash_bytes(STK_EMPTY_HASH, indices, (size_t)count * sizeof *indices);
    return STK_OK;
}

static stk_status check_buckets(const stk_sources *sources, const stk_loader_options *options)
{
    if (options->buckets_length != sources->full_length)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "`buckets` has %" PRId64 " keys, and the data set has %" PRId64 " samples",
                        options->buckets_length, sources->full_length);
    for (int64_t i = 0; i < sources->full_length; i++)
        if (options->buckets[i] < 0 || options->buckets[i] >= options->bucket_count)
            return stk_fail(STK_ERROR_INDEX, "sample %" PRId64 " is in bucket %d, and there are %d",
                            i, options->buckets[i], options->bucket_count);
    return STK_OK;
}

static stk_status take_buckets(stk_sources *sources, const stk_loader_options *options)
{
    const size_t bytes = (size_t)sources->full_length * sizeof *sources->buckets;

    STK_TRY(check_buckets(sources, options));
    STK_TRY(STK_NEW(sources->buckets, sources->full_length));
    STK_TRY(STK_NEW(sources->bucket_keys, options->bucket_count));
    memcpy(sources->buckets, options->buckets, bytes);
    for (int i = 0; i < options->bucket_count; i++)
        sources->bucket_keys[i] = options->bucket_keys ? options->bucket_keys[i] : i;
    for (stk_source *source = sources->at; source < sources->at + sources->count; source++) {
        source->buckets = sources->buckets + source->first_index;
        source->bucket_keys = sources->bucket_keys;
    }
    sources->bucket_hash = stk_hash_bytes(stk_hash_number(STK_EMPTY_HASH, options->bucket_count),
                                          sources->buckets, bytes);
    return STK_OK;
}

static stk_status fill(stk_sources *sources, const int64_t *lengths,
                       const stk_loader_options *options)
{
    for (int i = 0; i < sources->count; i++) {
        sources->at[i] = (stk_source){i, sources->full_length, lengths[i], .length = lengths[i]};
        sources->length = sources->full_length += lengths[i];
    }
    if (options->select)
        STK_TRY(take_selection(sources, options->select, options->select_length));
    return options->buckets ? take_buckets(sources, options) : STK_OK;
}

stk_status stk_sources_create(const int64_t *lengths, int count, const stk_loader_options *options,
                              stk_sources **made)
{
    stk_sources *sources = stk_calloc(1, sizeof *sources + (size_t)count * sizeof(stk_source));

    if (!sources)
        return STK_ERROR_MEMORY;
    sources->references = 1;
    sources->count = count;
    const stk_status status = fill(sources, lengths, options);
    if (status == STK_OK)
        *made = sources;
    else
        stk_sources_release(sources);
    return status;
}

stk_sources *stk_sources_retain(stk_sources *sources)
{
    atomic_fetch_add_explicit(&sources->references, 1, memory_order_relaxed);
    return sources;
}

void stk_sources_release(stk_sources *sources)
{
    if (!sources || atomic_fetch_sub_explicit(&sources->references, 1, memory_order_acq_rel) > 1)
        return;
    stk_free(sources->selected);
    stk_free(sources->buckets);
    stk_free(sources->bucket_keys);
    stk_free(sources);
}
