/* The samples that a loader deals out: those of each source that are selected, and their buckets.
 *
 * A sample's *index* is its reader's name for it, and its *number* counts the selected ones.
 * Indices that the program gives count through all sources in a row. */
#ifndef STK_ORDER_SOURCES_H
#define STK_ORDER_SOURCES_H

#include <stdatomic.h>
#include <stoker/loader.h>

typedef struct stk_source {
    int id;
    int64_t first_index, full_length; /* among all sources */
    int64_t length;                   /* of its selection, which may be 0 */
    int64_t *selected;                /* the index of each number; NULL if they are the same */
    const int32_t *buckets;           /* by index, or NULL */
    const int64_t *bucket_keys;
    bool seeks_slowly; /* its reader does: see `only_blocks` */
} stk_source;

/* It never changes once a loader has it. It is counted because an iteration that was given up may
 * outlive its loader. */
typedef struct stk_sources {
    atomic_int references;
    int count;
    int64_t full_length, length;
    int64_t *selected, *bucket_keys;
    int32_t *buckets;
    uint64_t selection_hash, bucket_hash; /* 0 without */
    stk_source at[];
} stk_sources;

/* Checks and copies the options' selection and buckets. */
stk_status stk_sources_create(const int64_t *lengths, int count, const stk_loader_options *options,
                              stk_sources **sources);
stk_sources *stk_sources_retain(stk_sources *sources);
void stk_sources_release(stk_sources *sources); /* accepts NULL */

stk_source *stk_source_holding(stk_sources *sources, int64_t index);

static inline int64_t stk_index_of(const stk_source *source, int64_t number)
{
    return source->selected ? source->selected[number] : number;
}

static inline int stk_bucket_of(const stk_source *source, int64_t number)
{
    return source->buckets ? source->buckets[stk_index_of(source, number)] : -1;
}

#endif
